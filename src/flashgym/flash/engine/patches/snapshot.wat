;; Which parts of memory a snapshot needs. Most of a small game's memory is three things that it
;; does not: free chunks, the movie's own bytes, and AVM2's stack, which is empty between calls.

(func $note_constant_blocks (export "note_constant_blocks")
  (call $with_context (@table $find_constant_blocks)))

(func $find_constant_blocks (param $context i32) (local $movie i32)
  (local.set $movie (i32.load (i32.load offset=UPDATE_MOVIE (local.get $context))))
  ;; A reference of our own, in case the game loads another movie in its place.
  (i32.store (local.get $movie) (i32.add (i32.load (local.get $movie)) (i32.const 1)))
  (@set MOVIE (local.get $movie))
  (@set MOVIE_BYTES (i32.load offset=VEC_POINTER (i32.add (local.get $movie) (i32.const MOVIE_DATA))))
  (@set AVM2_STACK_BYTES (i32.load (i32.load offset=AVM2_STACK (i32.load offset=UPDATE_AVM2 (local.get $context))))))

;; Writes the start and end of each part to REPLY, and returns where that list ends.
;; A chunk starts with two words, the second being its size and whether it is in use.
(func $list_live_memory (export "list_live_memory") (result i32)
  (local $chunk i32) (local $size i32) (local $block i32) (local $list i32)
  (local.set $chunk (i32.const HEAP_START))
  (local.set $list (i32.const REPLY))
  (i32.store (local.get $list) (i32.const STATICS_START))
  (loop $next
    (local.set $size (i32.and (i32.load offset=4 (local.get $chunk)) (i32.const -8)))
    (local.set $block (i32.add (local.get $chunk) (i32.const 16)))
    (if (i32.and
          (i32.and (i32.ge_u (local.get $size) (i32.const 32768))
                   (i32.lt_u (i32.sub (local.get $list) (i32.const REPLY)) (i32.const 16384)))
          (i32.or (i32.eqz (i32.and (i32.load offset=4 (local.get $chunk)) (i32.const 2)))
            (i32.or (i32.eq (local.get $block) (@get MOVIE_BYTES)) (i32.eq (local.get $block) (@get AVM2_STACK_BYTES)))))
      (then
        (i32.store offset=4 (local.get $list) (i32.add (local.get $chunk) (i32.const 64))) ;; a free chunk's links
        (i32.store offset=8 (local.get $list) (i32.add (local.get $chunk) (local.get $size)))
        (@add $list 8)))
    (local.set $chunk (i32.add (local.get $chunk) (local.get $size)))
    (br_if $next (i32.lt_u (i32.add (local.get $chunk) (i32.const 64)) (@get HEAP_END))))
  (i32.store offset=4 (local.get $list) (@get HEAP_END))
  (i32.add (local.get $list) (i32.const 8)))
