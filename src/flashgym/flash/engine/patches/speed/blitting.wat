;; copyPixels with alpha, four pixels at a time. Games that draw everything into one bitmap spend
;; much of their time here. The result is Ruffle's to the bit.

(func $holds_region (param $bitmap i32) (param $left i32) (param $top i32) (param $width i32) (param $height i32) (result i32)
  (i32.and
    (i32.and (i32.eqz (i32.load offset=BitmapCell.borrow (local.get $bitmap))) ;; not borrowed
      (i32.eq (i32.load offset=BitmapCell.value+BitmapRawData.pixels+Vec.len (local.get $bitmap))
        (i32.mul (i32.load offset=BitmapCell.value+BitmapRawData.width (local.get $bitmap)) (i32.load offset=BitmapCell.value+BitmapRawData.height (local.get $bitmap)))))
    (i32.and (i32.lt_u (i32.or (i32.or (local.get $left) (local.get $top)) (i32.or (local.get $width) (local.get $height))) (i32.const 65536))
      (i32.and (i32.le_u (i32.add (local.get $left) (local.get $width)) (i32.load offset=BitmapCell.value+BitmapRawData.width (local.get $bitmap)))
               (i32.le_u (i32.add (local.get $top) (local.get $height)) (i32.load offset=BitmapCell.value+BitmapRawData.height (local.get $bitmap)))))))

(@define (@covers %bitmap %region)
  (call $holds_region (local.get %bitmap) (i32.load offset=PixelRegion.x_min (local.get %region)) (i32.load offset=PixelRegion.y_min (local.get %region))
    (local.get $width) (local.get $height)))

(@define (@row_start %bitmap %region)
  (i32.add (i32.load offset=BitmapCell.value+BitmapRawData.pixels+Vec.ptr (local.get %bitmap))
    (i32.shl (i32.add (i32.load offset=PixelRegion.x_min (local.get %region))
      (i32.mul (i32.add (i32.load offset=PixelRegion.y_min (local.get %region)) (local.get $height)) (i32.load offset=BitmapCell.value+BitmapRawData.width (local.get %bitmap))))
      (i32.const 2))))

(@define (@divided_by_255 %products)
  (i16x8.shr_u (i16x8.add (i16x8.add (local.tee $wide %products) (i16x8.splat (i32.const 1)))
    (i16x8.shr_u (local.get $wide) (i32.const 8))) (i32.const 8)))

(@define (@blended %over %under)
  (local.set $over %over)
  (local.set $under %under)
  (local.set $clear (v128.not (i8x16.shuffle 3 3 3 3 7 7 7 7 11 11 11 11 15 15 15 15 (local.get $over) (local.get $over))))
  (local.set $over (v128.or (local.get $opaque) (i8x16.add (local.get $over) (i8x16.narrow_i16x8_u
    (@divided_by_255 (i16x8.extmul_low_i8x16_u (local.get $under) (local.get $clear)))
    (@divided_by_255 (i16x8.extmul_high_i8x16_u (local.get $under) (local.get $clear))))))))

(func $copy_pixels (@replace "operations::copy_on_cpu" $copy_one_by_one)
  (param $gc i32) (param i32 i32) (param $source i32) (param $target i32) (param $from i32) (param $to i32) (param $blends i32)
  (local $width i32) (local $height i32) (local $read i32) (local $write i32) (local $left i32)
  (local $over v128) (local $under v128) (local $clear v128) (local $wide v128) (local $opaque v128)
  (local.set $width (i32.sub (i32.load offset=PixelRegion.x_max (local.get $to)) (i32.load offset=PixelRegion.x_min (local.get $to))))
  (local.set $height (i32.sub (i32.load offset=PixelRegion.y_max (local.get $to)) (i32.load offset=PixelRegion.y_min (local.get $to))))
  (if (i32.eqz (i32.and
        (i32.and (i32.and (local.get $blends) (i32.load8_u offset=BitmapCell.value+BitmapRawData.transparency (local.get $source)))
                 (i32.ne (local.get $source) (local.get $target)))
        (i32.and (@covers $source $from) (@covers $target $to))))
    (then
      (call $copy_one_by_one (local.get 0) (local.get 1) (local.get 2) (local.get 3) (local.get 4) (local.get 5) (local.get 6) (local.get 7))
      (return)))
  (i32.store (i32.const WORKSPACE) (local.get $target))
  (drop (call $"<BitmapRawDataWrapper>::sync" (i32.const WORKSPACE) (local.get 1) (local.get 2)))
  (local.set $opaque (i32x4.splat
    (select (i32.const 0) (i32.const 0xff000000) (i32.load8_u offset=BitmapCell.value+BitmapRawData.transparency (local.get $target)))))
  (loop $rows
    (if (local.get $height)
      (then
        (@add $height -1)
        (local.set $read (@row_start $source $from))
        (local.set $write (@row_start $target $to))
        (local.set $left (local.get $width))
        (loop $fours
          (if (i32.ge_u (local.get $left) (i32.const 4))
            (then
              (@blended (v128.load (local.get $read)) (v128.load (local.get $write)))
              (v128.store (local.get $write) (local.get $over))
              (@add $read 16) (@add $write 16) (@add $left -4)
              (br $fours))))
        (loop $ones
          (if (local.get $left)
            (then
              (@blended (v128.load32_zero (local.get $read)) (v128.load32_zero (local.get $write)))
              (v128.store32_lane 0 (local.get $write) (local.get $over))
              (@add $read 4) (@add $write 4) (@add $left -1)
              (br $ones))))
        (br $rows))))
  (call $"<BitmapRawData>::set_cpu_dirty" (i32.add (local.get $target) (i32.const BitmapCell.value)) (local.get $gc) (local.get $to)))
