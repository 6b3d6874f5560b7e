;; What a browser does around a movie: its address, links, the context menu and saved games.

(@rewrite "rufflehandle_load_data" "call $'<Url>::set_query'" "drop" 1)

(func $host_open_link (@import "open_link") (param i32 i32))

(func $open_link (@replace "<WebNavigatorBackend as NavigatorBackend>::navigate_to_url" $refuse_link)
  (param i32) (param $url i32) (param $length i32) (param i32 i32 i32)
  (call $host_open_link (local.get $url) (local.get $length))
  (call $refuse_link (local.get 0) (local.get $url) (local.get $length) (local.get 3) (local.get 4) (local.get 5)))

;; A movie that a link leads to does not inherit the timers of the one before.
(func $replace_movie (@replace "<UpdateContext>::set_root_movie" $set_root_movie) (param $context i32) (param $movie i32)
  (i32.store offset=Timers.timers+Vec.len (i32.load offset=UpdateContext.timers (local.get $context)) (i32.const 0))
  (call $set_root_movie (local.get $context) (local.get $movie)))

;; The player's own items, such as Rewind, are not part of a game.
(func $leave_out_items (@replace "<ContextMenuState>::build_builtin_items") (param i32 i32 i32))

(func $choose_menu_item (export "choose_menu_item") (param $index i32)
  (call $"<Player>::run_context_menu_callback" (@get PLAYER) (local.get $index))
  (call $apply_pending_layout))

(func $flush_shared_objects (export "flush_shared_objects")
  (call $"<Player>::flush_shared_objects" (@get PLAYER)))
