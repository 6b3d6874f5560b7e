;; Ruffle parses a font's whole file again for each letter of a text. The last result is kept.
;; Until the next collection, one address stands for one font.

(func $parse_font_once (@replace "<Face>::parse" $parse_font) (param $face i32) (param $data i32) (param $length i32) (param $index i32)
  (local $key i64)
  (local.set $key (i64.extend_i32_u (@get COLLECTIONS)))
  (@mix $key (local.get $data)) (@mix $key (local.get $length)) (@mix $key (local.get $index))
  (if (i64.ne (i64.load (i32.const FACE_KEY)) (local.get $key)) (then
    (call $parse_font (i32.const FACE) (local.get $data) (local.get $length) (local.get $index))
    (i64.store (i32.const FACE_KEY) (select (local.get $key) (i64.const 0) (i32.ne (@get FACE) (i32.const NONE))))))
  (memory.copy (local.get $face) (i32.const FACE) (i32.const Face.SIZE)))
