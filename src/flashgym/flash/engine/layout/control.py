"""The control block, where the patches keep their state, and the limits that they enforce."""

from flashgym.flash.engine.layout.compiled import METHOD_SLOTS, Link
from flashgym.flash.engine.layout.display import DisplayObject
from flashgym.flash.engine.layout.fonts import Face
from flashgym.flash.engine.layout.handles import NameRecord, PlayingSound

# The control block lies between Ruffle's statics and the heap, so snapshots carry it.
PAGE = 65536
CONTROL = 73 * PAGE
UNSAVED = 78 * PAGE  # from here to the heap is this instance's own, and in no snapshot
HEAP_START = 83 * PAGE
MEMORY_LIMIT = 1 << 30

PLAYER = CONTROL
WEB_HANDLE = CONTROL + 4
CLOCK = CONTROL + 8  # f64, ms since the movie was loaded
DATE_AT_START = CONTROL + 16  # f64, ms since 1970
CLOCK_READINGS = CONTROL + 24  # in this frame
SCRIPT_CHECKS = CONTROL + 28  # in this frame
HEAP_END = CONTROL + 32
SLAB_NEXT = CONTROL + 36
SLAB_END = CONTROL + 40
LARGE_BYTES = CONTROL + 44  # net growth of the game's large blocks since the last collection
UNCOUNTED = CONTROL + 48  # non-zero while allocations must not count towards a collection
LAST_IDENTITY = CONTROL + 52
LIVE_OBJECTS = CONTROL + 56  # after the last collection
OBSERVERS_GARBAGE = CONTROL + 60
SCRIPTS_FORBIDDEN = CONTROL + 64
SCRIPT_REFUSED = CONTROL + 68
BITMAP_OWNER = CONTROL + 72
SKIP_SHAPES = CONTROL + 76
LAST_SOUND = CONTROL + 80
QUERY = CONTROL + 84  # which function runs once the engine has lent us an update context
COLLECTIONS = CONTROL + 88
OVERDUE = CONTROL + 92  # set by the watchdog, and looked at by every loop
CLASSES = CONTROL + 96  # Vec of ActionScript 3 class objects
PENDING_TEXTS = CONTROL + 108  # Vec of text fields
PENDING_SCROLLS = CONTROL + 120  # Vec of display objects
MOVIE_BYTES, AVM2_STACK_BYTES = CONTROL + 132, CONTROL + 136  # blocks that snapshots leave out
MOUSE_CHECKED_AT = CONTROL + 140
OBSERVER_SAVED = CONTROL + 144  # SavedCounters
SHAPE_VTABLE = CONTROL + 176
TEXTURE_VTABLE = CONTROL + 192
EMPTY_VTABLE = CONTROL + 208
FILTER_DEPTH, MOVIE, RENAMINGS = CONTROL + 224, CONTROL + 228, CONTROL + 232
QUEUE_RUNS = CONTROL + 236  # since the last search for what is under the mouse
TICKS_WITH_REMOVALS, PLAIN_PROTOTYPE = CONTROL + 240, CONTROL + 244
POOL_MEMO, AFTER_POOL = CONTROL + 248, CONTROL + 252  # while Ruffle decodes a constant pool
SHADER_VTABLE, DIALOG_VTABLE = CONTROL + 320, CONTROL + 352
RENDER_CONTEXT = CONTROL + 256  # a RenderContext
FREE_LISTS = CONTROL + 512  # a word for each size of small block
SOUNDS, SOUNDS_SIZE = CONTROL + 1024, 64 * PlayingSound.SIZE
WORKSPACE = CONTROL + 4096  # for the patches' temporary structures
ACTIVATION = WORKSPACE + 256
BORROWED_STRING, DIGITS, ENCODED_BITMAP = WORKSPACE + 512, WORKSPACE + 544, WORKSPACE + 576
PENDING_JUMPS = WORKSPACE + 992  # that compiled code has made, and that are not yet counted
CHAIN = WORKSPACE + 1008  # a CallChain
CALL_RECORDS = WORKSPACE + 1024  # by depth
UNDEFINED = CONTROL + 7936  # a value that stays zero
FOUND, FOUND_DEPTH, FOUND_IN = UNDEFINED + 16, UNDEFINED + 40, UNDEFINED + 44  # by AVM1's searches
BLANK_ACTIVATION, LONG_NAME = UNDEFINED + 48, UNDEFINED + 224
NAMES, NAME_BITS = CONTROL + 8192, 10
CLIP_REFERENCES = NAMES + (NameRecord.SIZE << NAME_BITS)  # 1,024 entries of 16 bytes
MEMBERS, NAMED_CHILDREN, CONSTANTS = (CLIP_REFERENCES + 16384 * n for n in (1, 2, 3))  # likewise
LIST_CHANGES = CONSTANTS + 16384  # 64 words
METHOD_KEYS = LIST_CHANGES + 256  # 8 bytes for each slot
LETTER_FONTS, LETTER_FONTS_SIZE = METHOD_KEYS + 8 * METHOD_SLOTS, 4096  # a letter, and its font
FACE_KEY = LETTER_FONTS + LETTER_FONTS_SIZE  # 8 bytes
FACE = FACE_KEY + 8  # the font that was parsed last
REQUEST = FACE + Face.SIZE + 15 & ~15  # written by Python before a call
REQUEST_SIZE = 80 * 1024
REPLY = REQUEST + REQUEST_SIZE
REPLY_SIZE = UNSAVED - REPLY

FIRST_BUDGET = UNSAVED  # instructions that a method interprets before Python first hears of it
LONG_RUN = UNSAVED + 4  # instructions that one call interprets before its loop is compiled
LOOP_LEFT_AT = UNSAVED + 8  # a Position
QUESTIONS = UNSAVED + 12  # the ASKED flags that Python has heard of
WARNINGS = UNSAVED + 16  # 64 pairs: a place in Ruffle that warns, and how often it has
PLACES, PLACES_SIZE = WARNINGS + 512, 8192  # the index at which a name was last found in an object
LINKS = PLACES + PLACES_SIZE
DESCRIPTION = LINKS + METHOD_SLOTS * Link.SIZE

# Why the patches stopped the game, and what they told Python that it lacks.
FAULT_MEMORY, FAULT_ENDLESS_SCRIPT, FAULT_SYSTEM_MEMORY = 1, 2, 3
LACKS_STAGE_3D, LACKS_SHADERS, LACKS_DISPLACEMENT, LACKS_DEEP_FILTERS, LACKS_FILE_DIALOG = range(5)

# What a game has asked about its surroundings.
ASKED_SITE, ASKED_VERSION, ASKED_PARENT = 1, 2, 4

# The clock.
FALLBACK_FRAME_RATE = 12  # for movies that state a rate of 0
FREE_CLOCK_READINGS = 5000  # in a frame; after these, readings move the clock
READINGS_PER_MS = 100
SCRIPT_CHECK_LIMIT = 40_000  # in a frame; a check is 2,000 AVM1 actions or 10,000 AVM2 jumps

# The allocator.
SMALL_BLOCK_LIMIT = 508
SLAB_SIZE = 65536

# The garbage collector.
MIN_NEW_OBJECTS = 131072  # between collections
MAX_LARGE_BYTES = 32 << 20
MAX_OBSERVERS_GARBAGE = 1 << 20

# Text.
FIRST_FOREIGN_LETTER = 0xA0  # below it, Ruffle's font lacks only control characters
RIGHT_TO_LEFT_START, RIGHT_TO_LEFT_END = 0x590, 0x700  # Hebrew and Arabic, not yet shaped

MAX_FILTER_DEPTH = 8
LONG_LIST = 24  # of children, in which searches are remembered

# AVM1's searches. They return an address, or one of the first two.
ABSENT, UNSURE = 0, 1
MAX_PROTOTYPES = 16
MAX_SCANNED = 128  # of an object's properties, one by one
THIS = int.from_bytes(b"this", "little")
PROTO_HASH = 0xF9DF01AC  # of "__proto__"
SHAPE_KINDS = 1 << DisplayObject.Graphic | 1 << DisplayObject.MorphShape | 1 << DisplayObject.Text

LEAF_KINDS = SHAPE_KINDS | 1 << DisplayObject.Bitmap | 1 << DisplayObject.EditText
MAX_IDLE_DEPTH = 16  # of clips that are searched for work before Ruffle walks them

MAX_WARNINGS = 200  # that Python hears from one place in Ruffle
