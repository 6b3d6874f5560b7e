;; What Python supplies to the patches, and the small services that they give it.

(@define (@get %address) (i32.load (i32.const %address)))
(@define (@set %address %value) (i32.store (i32.const %address) %value))
(@define (@add %local %amount) (local.set %local (i32.add (local.get %local) (i32.const %amount))))

(func $host_fault (@import "fault") (param i32 i32))
(func $host_trace (@import "trace") (param i32 i32 i32))

(func $fail (param $fault i32)
  (call $host_fault (local.get $fault) (i32.const 0))
  unreachable)

;; A trap leaves the stack pointer where it was.
(func $reset_stack (export "reset_stack")
  (global.set 0 (i32.const Statics.STACK_TOP)))

(func $trace (@replace "<WebLogBackend as LogBackend>::avm_trace")
  (param i32) (param $text i32) (param $length i32)
  (call $host_trace (local.get $text) (local.get $length) (i32.const 0)))

(func $trace_warning (@replace "<WebLogBackend as LogBackend>::avm_warning")
  (param i32) (param $text i32) (param $length i32)
  (call $host_trace (local.get $text) (local.get $length) (i32.const 1)))

(func $set_vtable (param $vtable i32) (param $drop i32) (param $size i32)
  (i32.store offset=DynVtable.drop_in_place (local.get $vtable) (local.get $drop))
  (i32.store offset=DynVtable.size (local.get $vtable) (local.get $size))
  (i32.store offset=DynVtable.align (local.get $vtable) (i32.const 4)))

;; The web layer starts the player once it is built, which tells us where the player is.
(func $adopt_player (@replace "<Player>::set_is_playing" $set_is_playing)
  (param $player i32) (param $playing i32)
  (@set PLAYER (local.get $player))
  (call $set_is_playing (local.get $player) (local.get $playing))
  (@set Statics.MAX_LEVEL (i32.const LevelFilter.WARN))
  (i32.store offset=Vec.len (i32.const CLASSES) (i32.const 0)) ;; forget the built-in classes
  (call $install_renderer)
  (call $install_filters)
  (call $install_audio))

(func $arena (result i32)
  (i32.load offset=Player.gc_arena (@get PLAYER)))

(func $gc_context (result i32)
  (i32.load offset=GcArena.context (call $arena)))

(func $stage (export "stage") (result i32)
  (i32.load offset=GcRootData.stage (i32.load offset=GcArena.data (call $arena))))
