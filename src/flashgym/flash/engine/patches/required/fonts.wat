;; Text in device fonts, of which Ruffle has only a Latin one. Python supplies the other letters.

(func $host_find_font (@import "find_font") (param i32 i32 i32) (result i32))
(func $host_reorder_text (@import "reorder_text") (param i32 i32 i32))

;; For a letter that the font lacks, Python makes a copy of that font with a file that has it.
(func $find_glyph (@replace "<Font>::get_glyph_for_char" $glyph_in_font) (param $result i32) (param $font i32) (param $letter i32)
  (local $memo i32)
  (call $glyph_in_font (local.get $result) (local.get $font) (local.get $letter))
  (br_if 0 (i32.or (i32.load (local.get $result)) (i32.lt_u (local.get $letter) (i32.const FIRST_FOREIGN_LETTER))))
  (local.set $font (i32.load (local.get $font)))
  (br_if 0 (i32.or (i32.ne (i32.load offset=FontData.source (local.get $font)) (i32.const GlyphSource.FontFace))
                   (i32.ne (i32.load8_u offset=FontData.font_type (local.get $font)) (i32.const FontType.Device))))
  (local.set $memo (i32.add (i32.const LETTER_FONTS) (i32.and (i32.shl (local.get $letter) (i32.const 3)) (i32.const LETTER_FONTS_SIZE-1))))
  (if (i32.ne (i32.load (local.get $memo)) (local.get $letter)) (then
    (i32.store offset=WORD (local.get $memo) (call $host_find_font (local.get $font) (local.get $letter) (i32.const 0)))
    (i32.store (local.get $memo) (local.get $letter))))
  (if (i32.load offset=WORD (local.get $memo))
    (then (call $glyph_in_font (local.get $result) (i32.add (local.get $memo) (i32.const WORD)) (local.get $letter)))))

;; Ruffle sets letters one by one from the left. So while Arabic or Hebrew is laid out or drawn, the
;; field holds a copy of its text as it should look. Returns the true text, or 0 if it is still there.
(func $show_as_seen (param $field i32) (result i32) (local $text i32) (local $size i32) (local $at i32)
  (local.set $text (i32.load offset=EditTextData.text+AvmStringRepr.ptr (local.get $field)))
  (local.set $size (i32.load offset=EditTextData.text+AvmStringRepr.meta (local.get $field)))
  (if (i32.or (i32.ge_s (local.get $size) (i32.const 0)) ;; narrow
              (i32.and (i32.load16_u offset=EditTextData.flags (local.get $field)) (i32.const EditTextFlag.USE_OUTLINES)))
    (then (return (i32.const 0))))
  (local.set $size (i32.shl (local.get $size) (i32.const 1)))
  (loop $next
    (if (i32.eq (local.get $at) (local.get $size)) (then (return (i32.const 0))))
    (i32.sub (i32.load16_u (i32.add (local.get $text) (local.get $at))) (i32.const RIGHT_TO_LEFT_START))
    (@add $at 2)
    (br_if $next (i32.ge_u (i32.const RIGHT_TO_LEFT_END-RIGHT_TO_LEFT_START))))
  (local.set $at (call $allocate (local.get $size) (i32.const 2)))
  (call $host_reorder_text (local.get $text) (local.get $at) (local.get $size))
  (i32.store offset=EditTextData.text+AvmStringRepr.ptr (local.get $field) (local.get $at))
  (local.get $text))

(func $put_text_back (param $field i32) (param $text i32)
  (if (local.get $text) (then
    (call $"__rustc::__rdl_dealloc" (i32.load offset=EditTextData.text+AvmStringRepr.ptr (local.get $field))
      (i32.shl (i32.load offset=EditTextData.text+AvmStringRepr.meta (local.get $field)) (i32.const 1)))
    (i32.store offset=EditTextData.text+AvmStringRepr.ptr (local.get $field) (local.get $text)))))

(func $render_text (@replace "<EditText as TDisplayObject>::render_self" $render_letters) (param $field i32) (param $context i32)
  (local.get $field) (call $show_as_seen (local.get $field))
  (call $render_letters (local.get $field) (local.get $context))
  (call $put_text_back))
