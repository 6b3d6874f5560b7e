;; Takes the place of Ruffle's canvas renderer. Nothing is drawn here: Python reads the list of
;; commands from memory, and the shapes and textures that they point to stay in memory too, so a
;; snapshot needs nothing else.

(func $host_draw_offscreen (@import "draw_offscreen") (param i32 i32 i32))

(@define (@return_ok %result) (i32.store offset=HandleResult.tag %result (i32.const NONE)))
(@define (@return_handle %result %arc %vtable)
  (@return_ok %result)
  (i32.store offset=HandleResult.handle+DynPointer.data %result %arc)
  (i32.store offset=HandleResult.handle+DynPointer.vtable %result (i32.const %vtable)))
(@define (@return_empty_handle %result) ;; a Box of nothing, whose address only has to be aligned
  (i32.store offset=DynPointer.data %result (i32.const WORD))
  (i32.store offset=DynPointer.vtable %result (i32.const EMPTY_VTABLE)))

(func $install_renderer
  (call $set_vtable (i32.const SHAPE_VTABLE) (@table $drop_shape) (i32.sub (i32.const ShapeHandle.SIZE) (i32.const ArcInner.data)))
  (call $set_vtable (i32.const TEXTURE_VTABLE) (@table $drop_texture) (i32.sub (i32.const Texture.SIZE) (i32.const ArcInner.data)))
  (call $set_vtable (i32.const EMPTY_VTABLE) (i32.const 0) (i32.const 0)))

(func $new_arc (param $size i32) (result i32) (local $arc i32)
  (local.set $arc (call $allocate_zeroed (local.get $size) (i32.const 4)))
  (i64.store offset=ArcInner.strong (local.get $arc) (i64.const 0x100000001))
  (local.get $arc))

(func $release_arc (param $handle i32) (local $arc i32)
  (local.set $arc (i32.load (local.get $handle)))
  (i32.store offset=ArcInner.strong (local.get $arc) (i32.sub (i32.load offset=ArcInner.strong (local.get $arc)) (i32.const 1)))
  (if (i32.eqz (i32.load offset=ArcInner.strong (local.get $arc)))
    (then (call $"<Arc<dyn ComplexToReal<f32>>>::drop_slow" (local.get $handle)))))

(func $drop_commands (param $list i32)
  (call $"<Vec<Command> as Drop>::drop" (local.get $list))
  (call $free_vec (local.get $list) (i32.const RenderCommand.SIZE)))

;; Fills RENDER_CONTEXT with the stage's commands, as Player::render would, but changes nothing.
;; The caller reads them and then calls end_picture. Returns the background colour.
(func $begin_picture (export "begin_picture") (result i32) (local $stage i32) (local $focus i32)
  (call $begin_observing)
  (local.set $stage (call $stage))
  (memory.fill (i32.const RENDER_CONTEXT) (i32.const 0) (i32.const RenderContext.SIZE)) ;; no bitmap caching
  (i32.store offset=Vec.ptr (i32.const RENDER_CONTEXT) (i32.const 8))
  (i64.store offset=RenderContext.renderer (i32.const RENDER_CONTEXT) (i64.load offset=Player.renderer (@get PLAYER)))
  (i32.store offset=RenderContext.gc_context (i32.const RENDER_CONTEXT) (call $gc_context))
  (i32.store offset=RenderContext.library (i32.const RENDER_CONTEXT)
    (i32.add (i32.load offset=GcArena.data (call $arena)) (i32.const GcRootData.library)))
  (i64.store offset=RenderContext.ui (i32.const RENDER_CONTEXT) (i64.load offset=Player.ui (@get PLAYER)))
  (i32.store offset=RenderContext.transform_stack (i32.const RENDER_CONTEXT) (i32.add (@get PLAYER) (i32.const Player.transform_stack)))
  (i32.store offset=RenderContext.stage (i32.const RENDER_CONTEXT) (local.get $stage))
  (call $"display_object::render_base"
    (i32.const DisplayObject.Stage) (local.get $stage) (i32.const RENDER_CONTEXT) (i32.const RenderOptions.DEFAULT))
  (local.set $focus (i32.load offset=StageData.focus_tracker (local.get $stage)))
  (if (i32.and (i32.eqz (i32.load8_u offset=FocusTrackerData.highlight (local.get $focus)))
               (i32.ne (i32.load offset=FocusTrackerData.focus (local.get $focus)) (i32.const NONE)))
    (then
      (call $"<InteractiveObject as TInteractiveObject>::highlight_bounds"
        (i32.const WORKSPACE) (i32.load offset=FocusTrackerData.focus (local.get $focus)) (i32.load offset=FocusTrackerData.focus+DisplayObject.data (local.get $focus)))
      (call $"<RenderContext>::draw_rect_outline"
        (i32.const RENDER_CONTEXT) (i32.const 0xff00ffff) (i32.const WORKSPACE) (i32.const 60))))
  (call $end_observing)
  (select (i32.load offset=StageData.background_color (i32.add (local.get $stage) (i32.const OptionColor.value))) (i32.const -1)
    (i32.load8_u offset=StageData.background_color (local.get $stage))))

(func $end_picture (export "end_picture")
  (call $drop_commands (i32.const RENDER_CONTEXT)))

(func $discard_frame (@replace "<WebCanvasRenderBackend as RenderBackend>::submit_frame")
  (param i32 i32) (param $commands i32) (param i32)
  (call $drop_commands (local.get $commands)))

;; BitmapData.draw. Python draws straight into the bitmap's pixels, so nothing is left to read back.
(func $render_offscreen (@replace "<WebCanvasRenderBackend as RenderBackend>::render_offscreen")
  (param $result i32) (param i32) (param $texture i32) (param $vtable i32) (param $commands i32)
  (param $quality i32) (param $region i32)
  (i32.store offset=OffscreenCall.texture+DynPointer.data (i32.const WORKSPACE) (local.get $texture))
  (i32.store offset=OffscreenCall.texture+DynPointer.vtable (i32.const WORKSPACE) (local.get $vtable))
  (i32.store offset=OffscreenCall.quality (i32.const WORKSPACE) (i32.and (local.get $quality) (i32.const 255)))
  (v128.store offset=OffscreenCall.region (i32.const WORKSPACE) (v128.load (local.get $region)))
  (call $host_draw_offscreen (local.get $texture) (local.get $commands)
    (i32.add (i32.const WORKSPACE) (i32.const OffscreenCall.quality)))
  (i64.store offset=Texture.hash (local.get $texture) (i64.const 0))
  (call $release_arc (i32.const WORKSPACE))
  (call $drop_commands (local.get $commands))
  (@return_empty_handle (local.get $result)))

(func $skip_read_back (@replace "<WebCanvasRenderBackend as RenderBackend>::resolve_sync_handle")
  (param $result i32) (param i32 i32 i32) (param $closure i32) (param $vtable i32)
  (call $free (local.get $closure) (i32.load offset=DynVtable.size (local.get $vtable)))
  (@return_ok (local.get $result)))

;; What a draw has to decode depends on what an observer has had decoded already.
(func $draw_uncounted (@replace "operations::draw" $draw) (param i32 i32 i32 i32 i32 i32 i32 i32) (result i32)
  (call $begin_uncounted)
  (call $draw (local.get 0) (local.get 1) (local.get 2) (local.get 3) (local.get 4) (local.get 5)
    (local.get 6) (local.get 7))
  (call $end_uncounted))
