;; Shape handles. A handle keeps the paths that Ruffle has distilled, with copies of their styles.

;; Ruffle registers every shape as it loads, which decodes every bitmap, and then again for each
;; scale that it is drawn at. The first handle is never drawn, and one serves all scales.
;; This is not left to the switch, since the memory that it saves puts off collections.
(func $load_shape_lazily (@replace "<Graphic>::from_swf_tag" $load_shape) (param i32 i32 i32) (result i32)
  (@set SKIP_SHAPES (i32.const 1))
  (call $load_shape (local.get 0) (local.get 1) (local.get 2))
  (@set SKIP_SHAPES (i32.const 0)))

(@rewrite "<DisplayObject as TDisplayObject>::render_self"
  "f32.div f32.abs local.tee 18" "drop drop f32.const 1 local.tee 18" 1)

(func $register_shape (@replace "<WebCanvasRenderBackend as RenderBackend>::register_shape")
  (param $handle i32) (param $backend i32) (param $distilled i32) (param $bitmaps i32) (param $bitmaps_vtable i32)
  (local $shape i32) (local $count i32) (local $from i32) (local $path i32)
  (local.set $shape (call $new_arc (i32.const ShapeHandle.SIZE)))
  (local.set $count (i32.load offset=Vec.len (local.get $distilled)))
  (local.set $from (i32.load offset=Vec.ptr (local.get $distilled)))
  (if (select (i32.const 0) (local.get $count) (@get SKIP_SHAPES))
    (then
      (local.set $path (call $allocate_zeroed (i32.mul (local.get $count) (i32.const ShapePath.SIZE)) (i32.const 8)))
      (i32.store offset=ShapeHandle.paths (local.get $shape) (local.get $path))
      (i32.store offset=ShapeHandle.path_count (local.get $shape) (local.get $count))))
  (loop $next
    (if (local.get $count)
      (then
        (if (local.get $path)
          (then
            (call $keep_path (local.get $path) (local.get $from)
              (local.get $backend) (local.get $bitmaps) (local.get $bitmaps_vtable))
            (local.set $path (i32.add (local.get $path) (i32.const ShapePath.SIZE))))
          (else
            (call $free_vec (i32.add (local.get $from) (i32.const DrawPath.commands)) (i32.const DrawCommand.SIZE))))
        (local.set $from (i32.add (local.get $from) (i32.const DrawPath.SIZE)))
        (local.set $count (i32.sub (local.get $count) (i32.const 1)))
        (br $next))))
  (call $free_vec (local.get $distilled) (i32.const DrawPath.SIZE))
  (i32.store offset=DynPointer.data (local.get $handle) (local.get $shape))
  (i32.store offset=DynPointer.vtable (local.get $handle) (i32.const SHAPE_VTABLE)))

(func $keep_path (param $path i32) (param $from i32)
  (param $backend i32) (param $bitmaps i32) (param $bitmaps_vtable i32)
  (local $style i32) (local $stops i32) (local $size i32)
  (drop (call $"mem::memmove" (local.get $path) (local.get $from) (i32.const DrawPath.SIZE)))
  (local.set $style (call $"mem::memmove"
    (i32.add (local.get $path) (i32.const ShapePath.style))
    (i32.load offset=DrawPath.style (local.get $from))
    (select (i32.const FillStyle.SIZE) (i32.const LineStyle.SIZE) (i32.load8_u offset=DrawPath.is_fill (local.get $from)))))
  (if (local.tee $stops (call $gradient_stops (local.get $style)))
    (then
      (i32.store offset=Vec.capacity (local.get $stops) (i32.load offset=Vec.len (local.get $stops)))
      (if (local.tee $size (i32.mul (i32.load offset=Vec.len (local.get $stops)) (i32.const GradientRecord.SIZE)))
        (then (i32.store offset=Vec.ptr (local.get $stops)
          (call $"mem::memmove" (call $allocate (local.get $size) (i32.const 1))
            (i32.load offset=Vec.ptr (local.get $stops)) (local.get $size)))))))
  (if (i32.eq (i32.load (local.get $style)) (i32.or (i32.const FillStyle.TAGGED) (i32.const FillStyle.Bitmap)))
    (then (call_indirect (param i32 i32 i32 i32 i32)
      (i32.add (local.get $path) (i32.const ShapePath.texture)) (local.get $bitmaps)
      (i32.load16_u offset=FillStyle.id (local.get $style))
      (local.get $backend) (i32.const Statics.CANVAS_BACKEND_VTABLE)
      (i32.load offset=BitmapSource.bitmap_handle (local.get $bitmaps_vtable))))))

;; The Vec of a style's gradient stops, or 0.
(func $gradient_stops (param $style i32) (result i32)
  (if (i32.ge_s (i32.load (local.get $style)) (i32.const 0)) (then (return (local.get $style))))
  (select (i32.add (local.get $style) (i32.const FillStyle.value)) (i32.const 0)
    (i32.or (i32.eq (i32.load8_u (local.get $style)) (i32.const FillStyle.LinearGradient))
            (i32.eq (i32.load8_u (local.get $style)) (i32.const FillStyle.RadialGradient)))))

(func $drop_shape (param $shape i32) (local $path i32) (local $size i32) (local $stops i32)
  (local.set $shape (i32.sub (local.get $shape) (i32.const ArcInner.data)))
  (local.set $size (i32.mul (i32.load offset=ShapeHandle.path_count (local.get $shape)) (i32.const ShapePath.SIZE)))
  (if (i32.eqz (local.get $size)) (then (return)))
  (local.set $path (i32.add (i32.load offset=ShapeHandle.paths (local.get $shape)) (local.get $size)))
  (loop $previous
    (local.set $path (i32.sub (local.get $path) (i32.const ShapePath.SIZE)))
    (call $free_vec (i32.add (local.get $path) (i32.const DrawPath.commands)) (i32.const DrawCommand.SIZE))
    (if (local.tee $stops (call $gradient_stops (i32.add (local.get $path) (i32.const ShapePath.style))))
      (then (call $free_vec (local.get $stops) (i32.const GradientRecord.SIZE))))
    (if (i32.load offset=ShapePath.texture (local.get $path))
      (then (call $release_arc (i32.add (local.get $path) (i32.const ShapePath.texture)))))
    (br_if $previous (i32.ne (local.get $path) (i32.load offset=ShapeHandle.paths (local.get $shape)))))
  (call $free (local.get $path) (local.get $size)))
