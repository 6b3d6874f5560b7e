;; Memory. Small blocks come from one free list per size, which is several times faster than
;; dlmalloc; large ones stay with dlmalloc. Every block has a BlockHeader.

(@define (@header %block %field) (i32.sub %block (i32.const BlockHeader.SIZE-BlockHeader.%field)))

(func $host_memory_grew (@import "memory_grew") (param i32 i32))

;; WebAssembly memory cannot shrink, so the heap keeps its own end, which a restore moves back.
(@rewrite "<Dlmalloc<System>>::malloc" "local.tee 1 memory.grow" "local.tee 1 call $grow_heap" 1)

(func $grow_heap (param $pages i32) (result i32) (local $old i32)
  (local.set $old (i32.div_u
    (select (@get HEAP_END) (i32.const HEAP_START) (@get HEAP_END)) (i32.const PAGE)))
  (local.set $pages (i32.add (local.get $old) (local.get $pages)))
  (call $reserve_pages (local.get $pages))
  (@set HEAP_END (i32.mul (local.get $pages) (i32.const PAGE)))
  (local.get $old))

(func $reserve_pages (export "reserve_pages") (param $pages i32)
  (if (i32.le_u (local.get $pages) (memory.size)) (then (return)))
  (if (i32.gt_u (local.get $pages) (i32.div_u (i32.const MEMORY_LIMIT) (i32.const PAGE)))
    (then (call $fail (i32.const FAULT_MEMORY))))
  ;; In steps of 4 MB, so that Python seldom has to renew its views.
  (local.set $pages (i32.and (i32.add (local.get $pages) (i32.const 63)) (i32.const -64)))
  (if (i32.lt_s (memory.grow (i32.sub (local.get $pages) (memory.size))) (i32.const 0))
    (then (call $fail (i32.const FAULT_SYSTEM_MEMORY))))
  (call $host_memory_grew (local.get $pages) (i32.const 0)))

(func $allocate (@replace "__rustc::__rdl_alloc")
  (param $size i32) (param $align i32) (result i32) (local $list i32) (local $block i32)
  (if (i32.and
        (i32.le_u (local.get $size) (i32.const SMALL_BLOCK_LIMIT))
        (i32.le_u (local.get $align) (i32.const 8)))
    (then
      (local.set $list (i32.shl
        (i32.shr_u (i32.add (local.get $size) (i32.const 11)) (i32.const 3)) (i32.const 2)))
      (if (local.tee $block (i32.load offset=FREE_LISTS (local.get $list)))
        (then
          (i32.store offset=FREE_LISTS (local.get $list) (i32.load (local.get $block)))
          (return (local.get $block))))
      (return_call $allocate_from_slab (i32.shl (local.get $list) (i32.const 1)))))
  (return_call $allocate_large (local.get $size) (local.get $align)))

(func $allocate_from_slab (param $stride i32) (result i32) (local $block i32)
  (local.set $block (@get SLAB_NEXT))
  (if (i32.gt_u (i32.add (local.get $block) (local.get $stride)) (@get SLAB_END))
    (then
      (local.set $block (call $"<Dlmalloc<System>>::malloc" (i32.const SLAB_SIZE)))
      (@set SLAB_END (i32.add (local.get $block) (i32.const SLAB_SIZE)))
      (local.set $block (i32.add (local.get $block) (i32.const BlockHeader.SIZE)))))
  (@set SLAB_NEXT (i32.add (local.get $block) (local.get $stride)))
  (i32.store (@header (local.get $block) tag) (i32.const 0))
  (local.get $block))

(func $allocate_large (param $size i32) (param $align i32) (result i32)
  (local $chunk i32) (local $block i32)
  (if (i32.gt_u (local.get $size) (i32.const MEMORY_LIMIT))
    (then (call $fail (i32.const FAULT_MEMORY))))
  (if (i32.le_u (local.get $align) (i32.const 8))
    (then (return_call $count_large
      (call $"<Dlmalloc<System>>::malloc" (i32.add (local.get $size) (i32.const BlockHeader.SIZE)))
      (local.get $size))))
  (local.set $chunk (call $"<Dlmalloc<System>>::malloc" (i32.add (local.get $size) (local.get $align))))
  (local.set $block (i32.and
    (i32.add (local.get $chunk) (local.get $align)) (i32.sub (i32.const 0) (local.get $align))))
  (i32.store (@header (local.get $block) counted) (local.get $chunk))
  (i32.store (@header (local.get $block) tag) (i32.const BlockHeader.OVERALIGNED))
  (local.get $block))

(func $count_large (param $chunk i32) (param $size i32) (result i32)
  (local.set $size (select (i32.const 0) (local.get $size) (@get UNCOUNTED)))
  (@set LARGE_BYTES (i32.add (@get LARGE_BYTES) (local.get $size)))
  (i64.store (local.get $chunk) (i64.extend_i32_u (local.get $size)))
  (i32.add (local.get $chunk) (i32.const BlockHeader.SIZE)))

(func $uncount_large (param $block i32) (result i32) (local $chunk i32)
  (local.set $chunk (@header (local.get $block) counted))
  (@set LARGE_BYTES (i32.sub (@get LARGE_BYTES) (i32.load (local.get $chunk))))
  (i32.store (local.get $chunk) (i32.const 0))
  (local.get $chunk))

(func $free (@replace "__rustc::__rdl_dealloc") (param $block i32) (param $size i32) (local $list i32)
  (if (i32.load (@header (local.get $block) tag))
    (then (return_call $free_tagged (local.get $block) (local.get $size))))
  (if (i32.gt_u (local.get $size) (i32.const SMALL_BLOCK_LIMIT))
    (then (return_call $free_large (local.get $block))))
  (local.set $list (i32.shl
    (i32.shr_u (i32.add (local.get $size) (i32.const 11)) (i32.const 3)) (i32.const 2)))
  (i32.store (local.get $block) (i32.load offset=FREE_LISTS (local.get $list)))
  (i32.store offset=FREE_LISTS (local.get $list) (local.get $block)))

(func $free_large (param $block i32)
  (call $"<Dlmalloc<System>>::free" (call $uncount_large (local.get $block))))

(func $free_tagged (param $block i32) (param $size i32) (local $tag i32)
  (local.set $tag (call $tag (local.get $block)))
  (call $set_tag (local.get $block) (i32.const 0))
  (if (i32.and (local.get $tag) (i32.const 1))
    (then (return_call $free (local.get $block) (local.get $size))))
  (if (i32.eq (local.get $tag) (i32.const BlockHeader.OVERALIGNED))
    (then (return_call $"<Dlmalloc<System>>::free"
      (i32.load (@header (local.get $block) counted)))))
  ;; Whether a texture still shows these pixels depends on who has looked; the count must not.
  (if (i32.gt_u (local.get $size) (i32.const SMALL_BLOCK_LIMIT))
    (then (drop (call $uncount_large (local.get $block)))))
  (call $transfer_pixels (local.get $tag) (local.get $size)))

(func $free_vec (param $vec i32) (param $item_size i32)
  (if (i32.load offset=Vec.capacity (local.get $vec))
    (then (call $free
      (i32.load offset=Vec.ptr (local.get $vec))
      (i32.mul (i32.load offset=Vec.capacity (local.get $vec)) (local.get $item_size))))))

(func $tag (param $block i32) (result i32)
  (i32.load (@header (local.get $block) tag)))

(func $set_tag (param $block i32) (param $tag i32)
  (i32.store (@header (local.get $block) tag) (local.get $tag)))

(func $allocate_zeroed (@replace "__rustc::__rdl_alloc_zeroed")
  (param $size i32) (param $align i32) (result i32)
  (call $"memset" (call $allocate (local.get $size) (local.get $align)) (i32.const 0) (local.get $size)))

(func $reallocate (@replace "__rustc::__rdl_realloc" $reallocate_chunk)
  (param $block i32) (param $size i32) (param $align i32) (param $new_size i32) (result i32)
  (local $kept i32) (local $moved i32)
  (local.set $kept (select (local.get $size) (local.get $new_size)
    (i32.lt_u (local.get $size) (local.get $new_size))))
  (if (i32.and
        (i32.and (i32.gt_u (local.get $kept) (i32.const SMALL_BLOCK_LIMIT))
                 (i32.le_u (local.get $new_size) (i32.const MEMORY_LIMIT)))
        (i32.eqz (call $tag (local.get $block))))
    (then (return_call $count_large
      (call $reallocate_chunk (call $uncount_large (local.get $block))
        (i32.add (local.get $size) (i32.const BlockHeader.SIZE)) (i32.const 8)
        (i32.add (local.get $new_size) (i32.const BlockHeader.SIZE)))
      (local.get $new_size))))
  (local.set $moved (call $"mem::memmove"
    (call $allocate (local.get $new_size) (local.get $align)) (local.get $block) (local.get $kept)))
  (call $free (local.get $block) (local.get $size))
  (local.get $moved))
