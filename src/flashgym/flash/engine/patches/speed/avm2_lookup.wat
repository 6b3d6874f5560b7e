;; A class's members never change, so each search for a name among them is remembered. The key is a
;; hash of addresses: until the next collection, one on the heap stands for one thing. Classes under
;; construction, and the names that Python asks about, lie below the heap.

(func $find_member (@replace "<PropertyMap<Property>>::get_for_multiname" $search_members)
  (param $members i32) (param $name i32) (result i32) (local $key i64) (local $memo i32)
  (if (i32.or (i32.and (i32.load8_u offset=Multiname.flags (local.get $name)) (i32.const Multiname.HAS_LAZY_PARTS))
        (i32.or (i32.lt_u (local.get $members) (i32.const HEAP_START))
          (i32.or (i32.lt_u (i32.load offset=Multiname.name (local.get $name)) (i32.const HEAP_START))
                  (i32.lt_u (i32.load offset=Multiname.ns (local.get $name)) (i32.const HEAP_START)))))
    (then (return_call $search_members (local.get $members) (local.get $name))))
  (local.set $key (i64.extend_i32_u (@get COLLECTIONS)))
  (@mix $key (local.get $members))
  (@mix $key (i32.load offset=Multiname.name (local.get $name)))
  (@mix $key (i32.load offset=Multiname.ns (local.get $name)))
  (local.set $memo (@memo MEMBERS (local.get $key)))
  (if (i64.eq (i64.load offset=Memo.key (local.get $memo)) (local.get $key)) (then (return (i32.load offset=Memo.result (local.get $memo)))))
  (return_call $remember_member (local.get $members) (local.get $name) (local.get $memo) (local.get $key)))

(func $remember_member (param i32 i32) (param $memo i32) (param $key i64) (result i32)
  (i32.store offset=Memo.result (local.get $memo) (call $search_members (local.get 0) (local.get 1)))
  (i64.store offset=Memo.key (local.get $memo) (local.get $key))
  (i32.load offset=Memo.result (local.get $memo)))
