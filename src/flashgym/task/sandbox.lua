-- Runs a scenario's scripts where they can reach nothing but the game's variables, and saves and
-- restores all that they remember. `read` and `write` are the host's.
local read, write, budget = ...

-- A pattern can take for ever, and no hook interrupts it.
string.find, string.match, string.gmatch, string.gfind, string.gsub, string.dump = nil

local world, custom, clock, fixed

local function copy(library)
  local result = {}
  for name, each in pairs(library) do result[name] = each end
  return result
end

local data = setmetatable({}, {
  __metatable = false,
  __index = function(_, name)
    if custom[name] ~= nil then return custom[name] end
    return read(name)
  end,
  __newindex = function(_, name, value)
    if not write(name, value) then custom[name] = value end
  end,
})

local function random(low, high)
  clock.chance = clock.chance * 16807 % 2147483647
  local share = clock.chance / 2147483647
  if not low then return share end
  if not high then low, high = 1, low end
  return low + math.floor(share * (high - low + 1))
end

local function limited(action)
  debug.sethook(function() error("it runs for too long", 0) end, "", budget)
  local succeeded, result = pcall(action)
  debug.sethook()
  if not succeeded then error(tostring(result), 0) end
  return result
end

local function is_theirs(value)
  if type(value) == "function" then return getfenv(value) == world end
  return type(value) == "table" and value ~= data
end

local function by_name(a, b)
  return type(a) .. tostring(a) < type(b) .. tostring(b)
end

-- The pairs of a table or the upvalues of a function, as one list, always in the same order.
local function contents(object)
  local keys, list = {}, {}
  if type(object) == "table" then
    for key in pairs(object) do keys[#keys + 1] = key end
    table.sort(keys, by_name)
    for index, key in ipairs(keys) do list[2 * index - 1], list[2 * index] = key, object[key] end
    return list, 2 * #keys
  end
  local count = is_theirs(object) and debug.getinfo(object, "u").nups or 0
  for index = 1, count do
    list[2 * index - 1], list[2 * index] = index, select(2, debug.getupvalue(object, index))
  end
  return list, 2 * count
end

-- Numbers every table and function that can be reached, after those that have a number already.
local function walk(objects)
  local numbers, index = {}, 1
  for number, object in ipairs(objects) do numbers[object] = number end
  while objects[index] do
    local list, count = {}, 0
    if is_theirs(objects[index]) then list, count = contents(objects[index]) end
    for at = 1, count do
      local each = list[at]
      if (type(each) == "table" or type(each) == "function") and not numbers[each] then
        objects[#objects + 1] = each
        numbers[each] = #objects
      end
    end
    index = index + 1
  end
  return objects, numbers
end

local sandbox = {}

function sandbox.begin(sources, seed)
  custom, clock = {}, { frame = 0, timestep = 0, chance = seed }
  world = {
    math = copy(math), string = copy(string), table = copy(table), data = data, scenario = clock,
    assert = assert, error = error, ipairs = ipairs, next = next, pairs = pairs, select = select,
    tonumber = tonumber, tostring = tostring, type = type, unpack = unpack, print = type,
  }
  world.math.random, world.math.randomseed = random, type
  for index = 1, #sources, 2 do
    -- Compiled code could break out, so the space makes sure that this is read as text.
    local chunk, fault = loadstring(" " .. sources[index + 1], "=" .. sources[index])
    if not chunk then error(fault, 0) end
    limited(setfenv(chunk, world))
  end
  fixed = walk({ world, custom, clock })
end

function sandbox.has(name)
  return type(world[name]) == "function"
end

function sandbox.frame(done, reward)
  local is_done = done and limited(world[done])
  local earned = reward and limited(world[reward])
  clock.frame = clock.frame + 1
  clock.timestep = clock.frame / 4
  return is_done, earned
end

function sandbox.custom()
  return custom
end

-- A flat list: for each object its count of items, then a kind and a value for each item.
function sandbox.save()
  local objects, numbers = walk(copy(fixed))
  local saved = {}
  for number, object in ipairs(objects) do
    if number > #fixed and type(object) == "function" then
      error("it keeps a function that it made while running, which no snapshot can hold", 0)
    end
    local list, count = {}, 0
    if is_theirs(object) then list, count = contents(object) end
    saved[#saved + 1] = count
    for at = 1, count do
      local each = list[at]
      saved[#saved + 1] = numbers[each] and 1 or each == nil and 2 or 0
      saved[#saved + 1] = numbers[each] or each or false
    end
  end
  return saved
end

function sandbox.restore(saved)
  local objects, at, number = copy(fixed), 1, 1
  local function object(wanted)
    objects[wanted] = objects[wanted] or {}
    return objects[wanted]
  end
  local function item()
    local kind, value = saved[at], saved[at + 1]
    at = at + 2
    if kind == 1 then return object(value) elseif kind == 0 then return value end
  end
  while saved[at] do
    local target, count = object(number), saved[at]
    at, number = at + 1, number + 1
    if type(target) == "table" then
      for key in pairs(target) do target[key] = nil end
    end
    for _ = 1, count, 2 do
      local key = item()
      local value = item()
      if type(target) == "table" then target[key] = value else debug.setupvalue(target, key, value) end
    end
  end
end

return sandbox
