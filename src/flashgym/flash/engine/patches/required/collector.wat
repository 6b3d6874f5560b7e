;; Garbage collection, and keeping a game independent of whoever looks at it.
;;
;; Looking allocates. A game could notice that in two ways: the moment of a collection (a clip that
;; nothing refers to plays on until then), and addresses (they order a Dictionary's keys). So only
;; the game's own allocations bring a collection nearer, and objects are hashed by serial number.

(func $skip_increment (@replace "<Context>::do_collection::<GcRoot>" $run_collector) (param i32 i32 i32))

(func $metrics (result i32)
  (i32.load offset=GcContext.metrics (call $gc_context)))

;; Whole collections between frames: cheaper than Ruffle's increments, and they need no barriers.
(func $collect_if_due (local $new i32)
  (local.set $new (i32.load offset=GcMetrics.allocated_gcs (call $metrics)))
  (if (i32.or
        (i32.and (i32.ge_u (local.get $new) (i32.const MIN_NEW_OBJECTS))
                 (i32.ge_u (local.get $new) (@get LIVE_OBJECTS)))
        (i32.or (i32.gt_s (@get LARGE_BYTES) (i32.const MAX_LARGE_BYTES))
                (i32.gt_u (@get OBSERVERS_GARBAGE) (i32.const MAX_OBSERVERS_GARBAGE))))
    (then (call $collect))))

(func $collect (export "collect")
  (f64.store offset=GcMetrics.artificial_debt (call $metrics) (f64.const 1e18))
  (call $run_collector (call $gc_context)
    (i32.load offset=GcArena.callstack (call $arena)) (i32.load offset=GcArena.data (call $arena)))
  (@set COLLECTIONS (i32.add (@get COLLECTIONS) (i32.const 1)))
  (call $forget_dead (i32.const CLASSES))
  (call $forget_dead (i32.const PENDING_TEXTS))
  ;; Rounded, since a few objects are made on first use, which may be an observer's.
  (@set LIVE_OBJECTS (i32.and (i32.load offset=GcMetrics.total_gcs (call $metrics)) (i32.const -32768)))
  (@set LARGE_BYTES (i32.const 0))
  (@set OBSERVERS_GARBAGE (i32.const 0)))

(func $identity (param $object i32) (result i32) (local $block i32)
  (local.set $block (i32.sub (local.get $object) (i32.const GcHeader.SIZE)))
  (if (i32.eqz (call $tag (local.get $block)))
    (then
      (@set LAST_IDENTITY (i32.add (@get LAST_IDENTITY) (i32.const 2)))
      (call $set_tag (local.get $block) (i32.or (@get LAST_IDENTITY) (i32.const 1)))))
  (call $tag (local.get $block)))

(func $hash_key (@replace "<BuildHasherDefault<FnvHasher> as BuildHasher>::hash_one::<&DynamicKey>" $hash_by_value)
  (param $key i32) (result i64) (local $hash i64)
  (if (i32.ge_u (i32.load offset=DynamicEntry.key_kind (local.get $key)) (i32.const DynamicKey.String))
    (then (return_call $hash_by_value (local.get $key))))
  (local.set $hash (i64.mul
    (i64.extend_i32_u (call $identity (i32.load offset=DynamicEntry.key (local.get $key))))
    (i64.const 0x9e3779b97f4a7c15)))
  (i64.shr_u (local.get $hash) (i64.const 32)))

;; Lists of objects that do not keep them alive. Freeing an object wipes its identity.
(func $remember (param $list i32) (param $object i32) (local $length i32) (local $items i32)
  (drop (call $identity (local.get $object)))
  (local.set $length (i32.load offset=Vec.len (local.get $list)))
  (local.set $items (i32.load offset=Vec.ptr (local.get $list)))
  (if (i32.eq (local.get $length) (i32.load offset=Vec.capacity (local.get $list)))
    (then
      (local.set $items (call $"mem::memmove"
        (call $allocate (i32.shl (i32.add (local.get $length) (i32.const 8)) (i32.const 3)) (i32.const 4))
        (local.get $items) (i32.shl (local.get $length) (i32.const 2))))
      (call $free_vec (local.get $list) (i32.const 4))
      (i32.store offset=Vec.ptr (local.get $list) (local.get $items))
      (i32.store offset=Vec.capacity (local.get $list)
        (i32.shl (i32.add (local.get $length) (i32.const 8)) (i32.const 1)))))
  (i32.store (call $item (local.get $list) (local.get $length)) (local.get $object))
  (i32.store offset=Vec.len (local.get $list) (i32.add (local.get $length) (i32.const 1))))

(func $item (param $list i32) (param $index i32) (result i32)
  (i32.add (i32.load offset=Vec.ptr (local.get $list)) (i32.shl (local.get $index) (i32.const 2))))

;; Keeps the objects for which the function that $keep points to is true.
(func $retain (param $list i32) (param $keep i32) (local $index i32) (local $kept i32) (local $object i32)
  (loop $next
    (if (i32.lt_u (local.get $index) (i32.load offset=Vec.len (local.get $list)))
      (then
        (local.set $object (i32.load (call $item (local.get $list) (local.get $index))))
        (if (call_indirect (param i32) (result i32) (local.get $object) (local.get $keep))
          (then
            (i32.store (call $item (local.get $list) (local.get $kept)) (local.get $object))
            (local.set $kept (i32.add (local.get $kept) (i32.const 1)))))
        (local.set $index (i32.add (local.get $index) (i32.const 1)))
        (br $next))))
  (i32.store offset=Vec.len (local.get $list) (local.get $kept)))

(@define (@is_live %object)
  (i32.and (i32.load (i32.sub %object (i32.const GcHeader.SIZE-GcHeader.tagged_vtable))) (i32.const GcHeader.LIVE)))

(func $is_alive (param $object i32) (result i32)
  (select (@is_live (local.get $object))
    (i32.const 0)
    (i32.and (call $tag (i32.sub (local.get $object) (i32.const GcHeader.SIZE))) (i32.const 1))))

(func $forget_dead (param $list i32)
  (call $retain (local.get $list) (@table $is_alive)))

(func $begin_uncounted (@set UNCOUNTED (i32.add (@get UNCOUNTED) (i32.const 1))))
(func $end_uncounted (@set UNCOUNTED (i32.sub (@get UNCOUNTED) (i32.const 1))))

;; Whatever runs between these two leaves no mark on the counters that steer the game.
(func $begin_observing
  (call $begin_uncounted)
  (@set OBSERVER_SAVED+SavedCounters.allocated_gcs (i32.load offset=GcMetrics.allocated_gcs (call $metrics)))
  (i32.store offset=SavedCounters.actions (i32.const OBSERVER_SAVED) (i32.load offset=Player.actions_since_timeout_check (@get PLAYER)))
  (i64.store offset=SavedCounters.clock (i32.const OBSERVER_SAVED) (i64.load (i32.const CLOCK)))
  (i64.store offset=SavedCounters.clock_readings (i32.const OBSERVER_SAVED) (i64.load (i32.const CLOCK_READINGS)))
  (i64.store offset=SavedCounters.random_state_keys (i32.const OBSERVER_SAVED) (i64.load (i32.const Statics.RANDOM_STATE_KEYS))))

(func $end_observing
  (call $end_uncounted)
  (@set OBSERVERS_GARBAGE (i32.add (@get OBSERVERS_GARBAGE)
    (i32.sub (i32.load offset=GcMetrics.allocated_gcs (call $metrics)) (@get OBSERVER_SAVED+SavedCounters.allocated_gcs))))
  (i32.store offset=GcMetrics.allocated_gcs (call $metrics) (@get OBSERVER_SAVED+SavedCounters.allocated_gcs))
  (i32.store offset=Player.actions_since_timeout_check (@get PLAYER) (i32.load offset=SavedCounters.actions (i32.const OBSERVER_SAVED)))
  (i64.store (i32.const CLOCK) (i64.load offset=SavedCounters.clock (i32.const OBSERVER_SAVED)))
  (i64.store (i32.const CLOCK_READINGS) (i64.load offset=SavedCounters.clock_readings (i32.const OBSERVER_SAVED)))
  (i64.store (i32.const Statics.RANDOM_STATE_KEYS) (i64.load offset=SavedCounters.random_state_keys (i32.const OBSERVER_SAVED))))
