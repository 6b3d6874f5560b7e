;; copyPixels with alpha, fillRect and colorTransform, several pixels at a time. Games that draw
;; everything into one bitmap spend much of their time here. The result is Ruffle's to the bit.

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

(@define (@source %at) (v128.load offset=%at (local.get $read)))
(@define (@target %at) (v128.load offset=%at (local.get $write)))
(@define (@of_sixteen %join) (%join (%join (@source 0) (@source 16)) (%join (@source 32) (@source 48))))
(@define (@each_four %do) (%do 0) (%do 16) (%do 32) (%do 48))
(@define (@keep %at) (v128.store offset=%at (local.get $write) (v128.or (@target %at) (local.get $opaque))))
(@define (@cover %at) (v128.store offset=%at (local.get $write) (@source %at)))
(@define (@blend %at) (@blended (@source %at) (@target %at)) (v128.store offset=%at (local.get $write) (local.get $over)))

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
        (loop $sixteens ;; most of a large picture is either empty or opaque
          (if (i32.ge_u (local.get $left) (i32.const 16))
            (then
              (if (i32.eqz (v128.any_true (@of_sixteen v128.or)))
                (then (@each_four @keep))
                (else (if (i32.eq (i32x4.bitmask (i32x4.gt_u (@of_sixteen v128.and) (i32x4.splat (i32.const 0xfeffffff)))) (i32.const 15))
                  (then (@each_four @cover))
                  (else (@each_four @blend)))))
              (@add $read 64) (@add $write 64) (@add $left -16)
              (br $sixteens))))
        (loop $fours
          (if (i32.ge_u (local.get $left) (i32.const 4))
            (then
              (@blend 0)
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

(@define (@fill %at) (v128.store offset=%at (local.get $write) (local.get $four)))
(func $fill_pixels (param $write i32) (param $end i32) (param $color i32) (local $four v128)
  (local.set $four (i32x4.splat (local.get $color)))
  (loop $sixteens (if (i32.ge_u (i32.sub (local.get $end) (local.get $write)) (i32.const 64))
    (then (@each_four @fill) (@add $write 64) (br $sixteens))))
  (loop $ones (if (i32.lt_u (local.get $write) (local.get $end))
    (then (i32.store (local.get $write) (local.get $color)) (@add $write 4) (br $ones)))))

;; The loop over a row of a rectangle, and the one over a whole bitmap.
(@rewrite "operations::fill_rect"
  "loop local.get 4 local.get 2 i32.store local.get 4 i32.const 4 i32.add local.set 4
   local.get 5 i32.const 4 i32.sub local.tee 5 br_if 0 end"
  "(call $fill_pixels (local.get 4) (i32.add (local.get 4) (local.get 5)) (local.get 2))" 1)
(@rewrite "operations::fill_rect"
  "local.get 6 local.get 8 i32.add local.set 1 loop"
  "(call $fill_pixels (local.get 4) (i32.add (local.get 6) (local.get 8)) (local.get 2)) (br 4) loop" 1)

;; Ruffle is about to transform the pixel at $x. While it is what the one before was, copy the result.
(func $repeat_transformed (param $bitmap i32) (param $y i32) (param $x i32) (param $first i32) (param $end i32) (result i32)
  (local $row i32) (local $write i32) (local $last i32) (local $before v128) (local $four v128)
  (local.set $row (i32.add (i32.load offset=BitmapCell.value+BitmapRawData.pixels+Vec.ptr (local.get $bitmap))
    (i32.shl (i32.mul (local.get $y) (i32.load offset=BitmapCell.value+BitmapRawData.width (local.get $bitmap))) (i32.const 2))))
  (local.set $write (i32.add (local.get $row) (i32.shl (local.get $x) (i32.const 2))))
  (if (i32.and (i32.gt_u (local.get $x) (local.get $first)) (i32.eq (i32.load (local.get $write)) (@get WORKSPACE))) (then
    (local.set $last (i32.add (local.get $row) (i32.shl (i32.sub (local.get $end) (i32.const 1)) (i32.const 2))))
    (local.set $before (v128.load32_splat (i32.const WORKSPACE)))
    (local.set $four (v128.load32_splat (i32.sub (local.get $write) (i32.const 4))))
    (loop $fours (if (i32.ge_u (i32.sub (local.get $last) (local.get $write)) (i32.const 16))
      (then (if (i32x4.all_true (i32x4.eq (@target 0) (local.get $before))) (then (@fill 0) (@add $write 16) (br $fours))))))
    (loop $ones (if (i32.and (i32.lt_u (local.get $write) (local.get $last)) (i32.eq (i32.load (local.get $write)) (@get WORKSPACE)))
      (then (v128.store32_lane 0 (local.get $write) (local.get $four)) (@add $write 4) (br $ones))))))
  (@set WORKSPACE (i32.load (local.get $write)))
  (i32.shr_u (i32.sub (local.get $write) (local.get $row)) (i32.const 2)))

(@rewrite "operations::color_transform" "local.get 3 local.set 5 loop"
  "local.get 3 local.set 5 loop
   (if (i32.load offset=BitmapCell.value+BitmapRawData.pixels+Vec.len (local.get 2))
     (then (local.set 5 (call $repeat_transformed (local.get 2) (local.get 4) (local.get 5) (local.get 3) (local.get 6)))))" 1)
