;; Texture handles. A BitmapData's texture is its own pixels, so nothing is ever uploaded. A fill
;; can outlive its BitmapData: the pixels' block is tagged, and freeing it hands it to the texture.

(func $share_for_handle (@replace "<BitmapRawData>::try_bitmap_handle" $try_bitmap_handle)
  (param i32) (param $owner i32) (param i32 i32) (local $outer i32)
  (local.set $outer (@get BITMAP_OWNER))
  (@set BITMAP_OWNER (local.get $owner))
  (call $try_bitmap_handle (local.get 0) (local.get $owner) (local.get 2) (local.get 3))
  (@set BITMAP_OWNER (local.get $outer)))

(func $share_for_update (@replace "<BitmapRawData>::update_dirty_texture" $update_dirty_texture)
  (param $owner i32) (param i32 i32)
  (@set BITMAP_OWNER (local.get $owner))
  (call $update_dirty_texture (local.get $owner) (local.get 1) (local.get 2))
  (@set BITMAP_OWNER (i32.const 0)))

(func $register_bitmap (@replace "<WebCanvasRenderBackend as RenderBackend>::register_bitmap")
  (param $result i32) (param i32) (param $image i32) (local $texture i32)
  (local.set $texture (call $new_arc (i32.const Texture.SIZE)))
  (call $set_pixels (local.get $texture) (local.get $image))
  (@return_handle (local.get $result) (local.get $texture) TEXTURE_VTABLE))

(func $update_texture (@replace "<WebCanvasRenderBackend as RenderBackend>::update_texture")
  (param $result i32) (param i32) (param $handle i32) (param $image i32) (param i32)
  (call $release_pixels (i32.load (local.get $handle)))
  (call $set_pixels (i32.load (local.get $handle)) (local.get $image))
  (@return_ok (local.get $result)))

(func $set_pixels (param $texture i32) (param $image i32)
  (local $pixels i32) (local $size i32) (local $capacity i32) (local $owner i32)
  (call $"<Bitmap>::to_rgba" (i32.const WORKSPACE) (local.get $image))
  (local.set $pixels (i32.load offset=Vec.ptr (i32.const WORKSPACE)))
  (local.set $size (i32.load offset=Vec.len (i32.const WORKSPACE)))
  (local.set $capacity (i32.load offset=Vec.capacity (i32.const WORKSPACE)))
  (if (i32.eq (local.get $capacity) (i32.const NONE)) ;; borrowed
    (then
      (local.set $capacity (i32.const 0))
      (if (local.get $size)
        (then (if (local.tee $owner (@get BITMAP_OWNER))
          (then (call $set_tag (local.get $pixels) (local.get $texture)))
          (else (local.set $pixels (call $"mem::memmove"
            (call $allocate (local.tee $capacity (local.get $size)) (i32.const 4))
            (local.get $pixels) (local.get $size)))))))))
  (i32.store offset=Texture.pixels (local.get $texture) (local.get $pixels))
  (i32.store offset=Texture.width (local.get $texture) (i32.load offset=RenderedBitmap.width (i32.const WORKSPACE)))
  (i32.store offset=Texture.height (local.get $texture) (i32.load offset=RenderedBitmap.height (i32.const WORKSPACE)))
  (i32.store offset=Texture.owner (local.get $texture) (local.get $owner))
  (i32.store offset=Texture.capacity (local.get $texture) (local.get $capacity))
  (i64.store offset=Texture.hash (local.get $texture) (i64.const 0)))

(func $transfer_pixels (param $texture i32) (param $size i32)
  (i32.store offset=Texture.owner (local.get $texture) (i32.const 0))
  (i32.store offset=Texture.capacity (local.get $texture) (local.get $size))
  (i64.store offset=Texture.hash (local.get $texture) (i64.const 0)))

(func $release_pixels (param $texture i32) (local $pixels i32)
  (local.set $pixels (i32.load offset=Texture.pixels (local.get $texture)))
  (if (i32.load offset=Texture.owner (local.get $texture))
    (then (call $set_tag (local.get $pixels) (i32.const 0))))
  (if (i32.load offset=Texture.capacity (local.get $texture))
    (then (call $free (local.get $pixels) (i32.load offset=Texture.capacity (local.get $texture))))))

(func $drop_texture (param $texture i32)
  (call $release_pixels (i32.sub (local.get $texture) (i32.const ArcInner.data))))
