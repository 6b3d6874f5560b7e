-- Runs a scenario's scripts where they can reach nothing but the game's variables, and saves and
-- restores all that they remember. `read` and `write` are the host's.
--
-- A script's metamethods are its code too, so outside `limited` its tables are only accessed raw.
local read, write, budget = ...

local find = string.find
-- A pattern can take for ever, and no hook interrupts it.
string.find, string.match, string.gmatch, string.gfind, string.gsub, string.dump = nil
local text_metatable = getmetatable("")
text_metatable.__metatable = false

local TOO_LONG = "it runs for too long"
-- A full stack is among these because the hook that counts instructions fails on one.
local LIMITS = { TOO_LONG, "not enough memory", "stack overflow", "error in error handling" }
local world, custom, declared, clock, fixed

local function copy(library)
  local result = {}
  for name, each in pairs(library) do result[name] = each end
  return result
end

local function proxy(get, set)
  return setmetatable({}, { __metatable = false, __index = get, __newindex = set })
end

local function get_data(_, name)
  local address = tonumber(name)
  if not address and declared[name] then return custom[name] end
  local value, fault = read(address or name)
  if fault then error(fault, 2) end
  return value
end

-- As in Gym Retro, a number is a name here, and not an address.
local function set_data(_, name, value)
  name = name .. ""
  if declared[name] or not write(name, value) then declared[name], custom[name] = true, value end
end

local function get_scenario(_, name)
  if name == "frame" then return clock.frame end
  if name == "timestep" then return math.floor(clock.frame / 4) end
  error("scenario has frame and timestep, and no " .. tostring(name), 2)
end

local function nothing() end

local function random(low, high)
  clock.chance = clock.chance * 16807 % 2147483647
  local share = clock.chance / 2147483647
  if not low then return share end
  if not high then low, high = 1, low end
  return low + math.floor(share * (high - low + 1))
end

local function is_fatal(fault)
  if type(fault) ~= "string" then return type(fault) == "userdata" end
  for _, limit in ipairs(LIMITS) do
    if find(fault, limit, 1, true) then return true end
  end
end

-- A script may catch its own errors, but not a limit, nor the host's exceptions.
local function unless_fatal(succeeded, ...)
  if not succeeded and is_fatal((...)) then error((...), 0) end
  return succeeded, ...
end

local function safe_pcall(...)
  return unless_fatal(pcall(...))
end

local function handled(handler, succeeded, ...)
  if succeeded then return true, ... end
  return false, (select(2, safe_pcall(handler, ...)))
end

-- Lua's own would call the handler from within the hook, where nothing is counted.
local function safe_xpcall(action, handler)
  return handled(handler, safe_pcall(action))
end

local function safe_setmetatable(object, metatable)
  if type(metatable) == "table" and rawget(metatable, "__mode") then
    error("what a weak table holds depends on the garbage collector, so remove __mode", 2)
  end
  return setmetatable(object, metatable)
end

local function stop() error(TOO_LONG, 0) end

local function limited(action)
  debug.sethook(stop, "", budget)
  local succeeded, result = pcall(action)
  debug.sethook()
  if succeeded then return result end
  local kind = type(result)
  if kind == "string" or kind == "number" or kind == "userdata" then error(result, 0) end
  error("it raises an error that is a " .. kind .. " value", 0)
end

local function is_object(value)
  return type(value) == "table" or type(value) == "function"
end

local function label(key)
  return type(key) .. (is_object(key) and "" or tostring(key))
end

local function by_name(a, b)
  return label(a) < label(b)
end

-- Keys and values as one list: a script's function has its upvalues, and a table has its pairs and
-- then its metatable, whose key is nil.
local function contents(object)
  local keys, list = {}, {}
  if type(object) == "table" then
    for key in pairs(object) do keys[#keys + 1] = key end
    table.sort(keys, by_name)
    for index, key in ipairs(keys) do
      list[2 * index - 1], list[2 * index] = key, rawget(object, key)
    end
    list[2 * #keys + 2] = debug.getmetatable(object)
    return list, 2 * #keys + 2
  end
  local count = rawequal(getfenv(object), world) and debug.getinfo(object, "u").nups or 0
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
    local list, count = contents(objects[index])
    for at = 1, count do
      local each = list[at]
      if is_object(each) and not numbers[each] then
        objects[#objects + 1] = each
        numbers[each] = #objects
      end
    end
    index = index + 1
  end
  return objects, numbers
end

-- A snapshot can rebuild tables, but must find functions again. Tables as keys have no order of
-- their own, so the functions go by where they are written.
local function with_functions(roots)
  local objects, numbers = walk(copy(roots))
  local found, places = {}, {}
  for _, each in ipairs(objects) do
    if type(each) == "function" then
      local info = debug.getinfo(each, "S")
      found[#found + 1] = each
      places[each] = string.format("%s %d %d", info.source, info.linedefined, numbers[each])
    end
  end
  table.sort(found, function(a, b) return places[a] < places[b] end)
  for _, each in ipairs(found) do roots[#roots + 1] = each end
  return roots
end

local sandbox = {}

function sandbox.begin(sources, seed)
  custom, declared, clock = {}, {}, { frame = 0, chance = seed }
  world = {
    math = copy(math), string = copy(string), table = copy(table), _VERSION = _VERSION,
    data = proxy(get_data, set_data), scenario = proxy(get_scenario, nothing),
    assert = assert, error = error, ipairs = ipairs, next = next, pairs = pairs, select = select,
    tonumber = tonumber, tostring = tostring, type = type, unpack = unpack, print = nothing,
    rawequal = rawequal, rawget = rawget, rawset = rawset, pcall = safe_pcall, xpcall = safe_xpcall,
    getmetatable = getmetatable, setmetatable = safe_setmetatable,
  }
  world._G, world.math.random, world.math.randomseed = world, random, nothing
  local methods = world.string
  text_metatable.__index = methods
  for index = 1, #sources, 2 do
    -- Compiled code could break out, so the space makes sure that this is read as text.
    local chunk, fault = loadstring(" " .. sources[index + 1], "=" .. sources[index])
    if not chunk then error(fault, 0) end
    limited(setfenv(chunk, world))
  end
  fixed = with_functions({ world, custom, declared, clock, methods })
end

function sandbox.has(name)
  return type(rawget(world, name)) == "function"
end

-- As in Gym Retro, true counts as 1, and whatever else is not a number as 0.
local function result_of(name)
  local result = name and limited(rawget(world, name))
  return type(result) == "number" and result or result == true and 1 or 0
end

function sandbox.frame(done, reward)
  local is_done, earned = result_of(done) ~= 0, result_of(reward)
  clock.frame = clock.frame + 1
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
    local list, count = contents(object)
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
      for key in pairs(target) do rawset(target, key, nil) end
    end
    for _ = 1, count, 2 do
      local key = item()
      local value = item()
      if type(target) == "function" then debug.setupvalue(target, key, value)
      elseif key == nil then debug.setmetatable(target, value)
      else rawset(target, key, value) end
    end
  end
end

return sandbox
