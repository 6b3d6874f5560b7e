;; Features that a game is refused. Python is told, so that it can say so.

(func $host_unsupported (@import "unsupported") (param i32 i32))

(func $note_stage_3d (@replace "stage_3d::request_context3d_internal" $request_context) (param i32 i32 i32 i32)
  (call $host_unsupported (i32.const LACKS_STAGE_3D) (i32.const 0))
  (call $request_context (local.get 0) (local.get 1) (local.get 2) (local.get 3)))

;; A refusal here would be a panic, though many games make a shader that they seldom use. So the
;; handle is the parsed shader, and each of its methods returns that.
(func $keep_shader (@replace "<WebCanvasRenderBackend as RenderBackend>::compile_pixelbender_shader")
  (param $result i32) (param i32) (param $shader i32) (local $arc i32)
  (call $host_unsupported (i32.const LACKS_SHADERS) (i32.const 0))
  (call $set_vtable (i32.const SHADER_VTABLE) (@table $drop_shader) (i32.const PixelBenderShader.SIZE))
  (v128.store offset=DynVtable.methods (i32.const SHADER_VTABLE) (i32x4.splat (@table $itself)))
  (local.set $arc (call $new_arc (i32.add (i32.const PixelBenderShader.SIZE) (i32.const ArcInner.data))))
  (drop (call $"mem::memmove" (i32.add (local.get $arc) (i32.const ArcInner.data)) (local.get $shader) (i32.const PixelBenderShader.SIZE)))
  (@return_handle (local.get $result) (local.get $arc) SHADER_VTABLE))

(func $itself (param i32) (result i32) (local.get 0))
(func $drop_shader (param i32) (call $"ptr::drop_glue::<PixelBenderShader>" (local.get 0)))

;; A file dialog is cancelled at once. The web layer opens none while it believes that one is open,
;; and then only drops its arguments.
(func $refuse_dialog (param $ui i32)
  (call $host_unsupported (i32.const LACKS_FILE_DIALOG) (i32.const 0))
  (i32.store8 offset=WebUiBackend.dialog_open (local.get $ui) (i32.const 1)))

;; The answer is a future with no data but its own address, which says how "cancelled" is written.
(func $answer_dialog (param $result i32) (param $cancelled i32)
  (call $set_vtable (i32.const DIALOG_VTABLE) (i32.const 0) (i32.const 0))
  (i32.store offset=DynVtable.methods (i32.const DIALOG_VTABLE) (@table $poll_dialog))
  (i32.store offset=DynPointer.data (local.get $result) (i32.add (local.get $cancelled) (i32.const 8)))
  (i32.store offset=DynPointer.vtable (local.get $result) (i32.const DIALOG_VTABLE)))

(func $poll_dialog (param $result i32) (param $future i32) (param i32)
  (@return_ok (local.get $result))
  (i32.store offset=HandleResult.handle (local.get $result) (i32.sub (local.get $future) (i32.const 8))))

(func $cancel_open (@replace "<WebUiBackend as UiBackend>::display_file_open_dialog" $open_dialog) (param i32 i32 i32)
  (call $refuse_dialog (local.get 1))
  (call $open_dialog (local.get 0) (local.get 1) (local.get 2))
  (call $answer_dialog (local.get 0) (i32.const 0)))

(func $cancel_open_many (@replace "<WebUiBackend as UiBackend>::display_file_open_dialog_multiple" $open_many_dialog)
  (param i32 i32 i32)
  (call $refuse_dialog (local.get 1))
  (call $open_many_dialog (local.get 0) (local.get 1) (local.get 2))
  (call $answer_dialog (local.get 0) (i32.const -1)))

(func $cancel_save (@replace "<WebUiBackend as UiBackend>::display_file_save_dialog" $save_dialog) (param i32 i32 i32 i32)
  (call $refuse_dialog (local.get 1))
  (call $save_dialog (local.get 0) (local.get 1) (local.get 2) (local.get 3))
  (call $answer_dialog (local.get 0) (i32.const 0)))
