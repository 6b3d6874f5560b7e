;; The two kinds of Rust closure that the page calls.

(func $run_task (export "run_task") (param $data i32) (param $vtable i32) (param $argument i32)
  (call $"_::invoke::<JsValue, Result<(), JsError>, true>"
    (i32.const WORKSPACE) (local.get $data) (local.get $vtable) (local.get $argument)))

(func $run_executor (export "run_executor") (param $data i32) (param $vtable i32) (param $resolve i32) (param $reject i32)
  (call $"_::invoke::<Function<*"
    (local.get $data) (local.get $vtable) (local.get $resolve) (local.get $reject)))
