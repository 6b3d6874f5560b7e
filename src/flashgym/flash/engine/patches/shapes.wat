;; Shape handles. A handle keeps the paths that Ruffle has distilled, with copies of their styles.

;; Ruffle registers every shape as it loads, which decodes every bitmap, and then again for each
;; scale that it is drawn at. The first handle is never drawn, and one serves all scales.
(func $load_shape_lazily (@replace "<Graphic>::from_swf_tag" $load_shape) (param i32 i32 i32) (result i32)
  (@set SKIP_SHAPES (i32.const 1))
  (call $load_shape (local.get 0) (local.get 1) (local.get 2))
  (@set SKIP_SHAPES (i32.const 0)))

(@rewrite "<DisplayObject as TDisplayObject>::render_self"
  "f32.div f32.abs local.tee 18" "drop drop f32.const 1 local.tee 18" 1)

(func $register_shape (@replace "<WebCanvasRenderBackend as RenderBackend>::register_shape")
  (param $handle i32) (param $backend i32) (param $distilled i32) (param $bitmaps i32) (param $bitmaps_vtable i32)
  (local $shape i32) (local $count i32) (local $from i32) (local $path i32)
  (local.set $shape (call $new_arc (i32.const SHAPE_SIZE)))
  (local.set $count (i32.load offset=VEC_LENGTH (local.get $distilled)))
  (local.set $from (i32.load offset=VEC_POINTER (local.get $distilled)))
  (if (select (i32.const 0) (local.get $count) (@get SKIP_SHAPES))
    (then
      (local.set $path (call $allocate_zeroed (i32.mul (local.get $count) (i32.const PATH_SIZE)) (i32.const 8)))
      (i32.store offset=SHAPE_PATHS (local.get $shape) (local.get $path))
      (i32.store offset=SHAPE_PATH_COUNT (local.get $shape) (local.get $count))))
  (loop $next
    (if (local.get $count)
      (then
        (if (local.get $path)
          (then
            (call $keep_path (local.get $path) (local.get $from)
              (local.get $backend) (local.get $bitmaps) (local.get $bitmaps_vtable))
            (local.set $path (i32.add (local.get $path) (i32.const PATH_SIZE))))
          (else
            (call $free_vec (i32.add (local.get $from) (i32.const PATH_SEGMENTS)) (i32.const SEGMENT_SIZE))))
        (local.set $from (i32.add (local.get $from) (i32.const DRAW_PATH_SIZE)))
        (local.set $count (i32.sub (local.get $count) (i32.const 1)))
        (br $next))))
  (call $free_vec (local.get $distilled) (i32.const DRAW_PATH_SIZE))
  (i32.store (local.get $handle) (local.get $shape))
  (i32.store offset=4 (local.get $handle) (i32.const SHAPE_VTABLE)))

(func $keep_path (param $path i32) (param $from i32)
  (param $backend i32) (param $bitmaps i32) (param $bitmaps_vtable i32)
  (local $style i32) (local $stops i32) (local $size i32)
  (drop (call $copy (local.get $path) (local.get $from) (i32.const DRAW_PATH_SIZE)))
  (local.set $style (call $copy
    (i32.add (local.get $path) (i32.const PATH_STYLE))
    (i32.load offset=PATH_STYLE_POINTER (local.get $from))
    (select (i32.const FILL_SIZE) (i32.const LINE_SIZE) (i32.load8_u offset=PATH_IS_FILL (local.get $from)))))
  (if (local.tee $stops (call $gradient_stops (local.get $style)))
    (then
      (i32.store offset=VEC_CAPACITY (local.get $stops) (i32.load offset=VEC_LENGTH (local.get $stops)))
      (if (local.tee $size (i32.mul (i32.load offset=VEC_LENGTH (local.get $stops)) (i32.const GRADIENT_STOP_SIZE)))
        (then (i32.store offset=VEC_POINTER (local.get $stops)
          (call $copy (call $allocate (local.get $size) (i32.const 1))
            (i32.load offset=VEC_POINTER (local.get $stops)) (local.get $size)))))))
  (if (i32.eq (i32.load (local.get $style)) (i32.or (i32.const 0x80000000) (i32.const FILL_BITMAP)))
    (then (call_indirect (param i32 i32 i32 i32 i32)
      (i32.add (local.get $path) (i32.const PATH_TEXTURE)) (local.get $bitmaps)
      (i32.load16_u offset=FILL_BITMAP_ID (local.get $style))
      (local.get $backend) (i32.const CANVAS_BACKEND_VTABLE)
      (i32.load offset=BITMAP_SOURCE_HANDLE (local.get $bitmaps_vtable))))))

;; The Vec of a style's gradient stops, or 0.
(func $gradient_stops (param $style i32) (result i32)
  (if (i32.ge_s (i32.load (local.get $style)) (i32.const 0)) (then (return (local.get $style))))
  (select (i32.add (local.get $style) (i32.const FILL_VALUE)) (i32.const 0)
    (i32.or (i32.eq (i32.load8_u (local.get $style)) (i32.const FILL_LINEAR))
            (i32.eq (i32.load8_u (local.get $style)) (i32.const FILL_RADIAL)))))

(func $drop_shape (param $shape i32) (local $path i32) (local $size i32) (local $stops i32)
  (local.set $shape (i32.sub (local.get $shape) (i32.const 8)))
  (local.set $size (i32.mul (i32.load offset=SHAPE_PATH_COUNT (local.get $shape)) (i32.const PATH_SIZE)))
  (if (i32.eqz (local.get $size)) (then (return)))
  (local.set $path (i32.add (i32.load offset=SHAPE_PATHS (local.get $shape)) (local.get $size)))
  (loop $previous
    (local.set $path (i32.sub (local.get $path) (i32.const PATH_SIZE)))
    (call $free_vec (i32.add (local.get $path) (i32.const PATH_SEGMENTS)) (i32.const SEGMENT_SIZE))
    (if (local.tee $stops (call $gradient_stops (i32.add (local.get $path) (i32.const PATH_STYLE))))
      (then (call $free_vec (local.get $stops) (i32.const GRADIENT_STOP_SIZE))))
    (if (i32.load offset=PATH_TEXTURE (local.get $path))
      (then (call $release_arc (i32.add (local.get $path) (i32.const PATH_TEXTURE)))))
    (br_if $previous (i32.ne (local.get $path) (i32.load offset=SHAPE_PATHS (local.get $shape)))))
  (call $free (local.get $path) (local.get $size)))
