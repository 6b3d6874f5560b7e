;; Which parts of memory a snapshot needs. Most of a small game's memory is three things that it
;; does not: free chunks, the movie's own bytes, and AVM2's stack, which is empty between calls.

(func $note_constant_blocks (export "note_constant_blocks")
  (call $with_context (@table $find_constant_blocks)))

(func $find_constant_blocks (param $context i32) (local $movie i32)
  (local.set $movie (i32.load (i32.load offset=UpdateContext.root_swf (local.get $context))))
  ;; A reference of our own, in case the game loads another movie in its place.
  (i32.store offset=ArcInner.strong (local.get $movie) (i32.add (i32.load offset=ArcInner.strong (local.get $movie)) (i32.const 1)))
  (@set MOVIE (local.get $movie))
  (@set MOVIE_BYTES (i32.load offset=Vec.ptr (i32.add (local.get $movie) (i32.const SwfMovie.data))))
  (@set AVM2_STACK_BYTES (i32.load offset=StackData.stack+Slice.ptr (i32.load offset=Avm2.stack (i32.load offset=UpdateContext.avm2 (local.get $context))))))

;; Writes the start and end of each part to REPLY, and returns where that list ends.
(func $list_live_memory (export "list_live_memory") (result i32)
  (local $chunk i32) (local $size i32) (local $block i32) (local $list i32)
  (local.set $chunk (i32.const HEAP_START))
  (local.set $list (i32.const REPLY))
  (i32.store offset=MemoryRange.start (local.get $list) (i32.const Statics.MUTABLE_START))
  (i32.store offset=MemoryRange.end (local.get $list) (i32.const UNSAVED))
  (@add $list MemoryRange.SIZE)
  (i32.store offset=MemoryRange.start (local.get $list) (i32.const HEAP_START))
  (loop $next
    (local.set $size (i32.and (i32.load offset=Chunk.head (local.get $chunk)) (i32.const -8)))
    (local.set $block (i32.add (local.get $chunk) (i32.const Chunk.memory+BlockHeader.SIZE)))
    (if (i32.and
          (i32.and (i32.ge_u (local.get $size) (i32.const 32768))
                   (i32.lt_u (i32.sub (local.get $list) (i32.const REPLY)) (i32.const 16384)))
          (i32.or (i32.eqz (i32.and (i32.load offset=Chunk.head (local.get $chunk)) (i32.const Chunk.IN_USE)))
            (i32.or (i32.eq (local.get $block) (@get MOVIE_BYTES)) (i32.eq (local.get $block) (@get AVM2_STACK_BYTES)))))
      (then
        (i32.store offset=MemoryRange.end (local.get $list) (i32.add (local.get $chunk) (i32.const 64))) ;; a free chunk's links
        (i32.store offset=MemoryRange.SIZE+MemoryRange.start (local.get $list) (i32.add (local.get $chunk) (local.get $size)))
        (@add $list MemoryRange.SIZE)))
    (local.set $chunk (i32.add (local.get $chunk) (local.get $size)))
    (br_if $next (i32.lt_u (i32.add (local.get $chunk) (i32.const 64)) (@get HEAP_END))))
  (i32.store offset=MemoryRange.end (local.get $list) (@get HEAP_END))
  (i32.add (local.get $list) (i32.const MemoryRange.SIZE)))
