;; Sounds are never decoded, but each lasts its true length on the virtual clock. A playing sound
;; is a slot in SOUNDS, and its handle is the slot's serial number and offset.
;;
;; Streams get no slot, and so no position. Their timeline runs at the movie's rate on the same
;; clock, which is all that synchronising with them would achieve.

(func $install_audio (local $vtable i32)
  (local.set $vtable (i32.load offset=Player.audio+DynPointer.vtable (@get PLAYER)))
  (i32.store offset=AudioBackend.stop_sound (local.get $vtable) (@table $stop_sound))
  (i32.store offset=AudioBackend.stop_all_sounds (local.get $vtable) (@table $stop_all_sounds)))

(func $host_measure_mp3 (@import "measure_mp3") (param i32 i32 i32))

;; A sound from a file. The backend would give it no length.
(func $register_mp3 (@replace "<NullAudioBackend as AudioBackend>::register_mp3" $register_empty)
  (param $result i32) (param $backend i32) (param $data i32) (param $size i32) (local $sound i32)
  (call $register_empty (local.get $result) (local.get $backend) (local.get $data) (local.get $size))
  (local.set $sound (i32.add (i32.load offset=Vec.ptr (local.get $backend))
    (i32.mul (i32.load offset=SoundResult.index (local.get $result)) (i32.const NullSound.SIZE))))
  (i32.store offset=NullSound.size (local.get $sound) (local.get $size))
  (call $host_measure_mp3 (local.get $data) (local.get $size) (local.get $sound))) ;; the duration comes first

(func $is_playing (param $sound i32) (result i32)
  (f64.lt (f64.load (i32.const CLOCK)) (f64.load offset=PlayingSound.ends (local.get $sound))))

;; An optional position, counted in samples at 44.1 kHz, in ms.
(func $sample_time (param $option i32) (param $default f64) (result f64)
  (select (f64.div (f64.convert_i32_u (i32.load offset=OptionU32.value (local.get $option))) (f64.const 44.1))
    (local.get $default) (i32.load offset=OptionU32.is_some (local.get $option))))

(func $start_sound (@replace "<NullAudioBackend as AudioBackend>::start_sound")
  (param $result i32) (param $backend i32) (param $version i32) (param $index i32) (param $info i32)
  (local $offset i32) (local $sound i32) (local $duration f64) (local $from f64) (local $length f64)
  (loop $find_free ;; Ruffle plays at most 32 at once, so there is always one
    (local.set $offset (i32.rem_u (i32.add (local.get $offset) (i32.const PlayingSound.SIZE)) (i32.const SOUNDS_SIZE)))
    (local.set $sound (i32.add (i32.const SOUNDS) (local.get $offset)))
    (br_if $find_free (select (call $is_playing (local.get $sound)) (i32.const 0) (local.get $offset))))
  (f64.store offset=OptionDuration.value (i32.const WORKSPACE) (f64.const 0))
  (call $"<NullAudioBackend as AudioBackend>::get_sound_duration"
    (i32.const WORKSPACE) (local.get $backend) (local.get $version) (local.get $index))
  (local.set $duration (f64.load offset=OptionDuration.value (i32.const WORKSPACE)))
  (local.set $from (call $sample_time (i32.add (local.get $info) (i32.const SoundInfo.in_sample)) (f64.const 0)))
  (local.set $length (f64.sub
    (f64.min (local.get $duration)
      (call $sample_time (i32.add (local.get $info) (i32.const SoundInfo.out_sample)) (local.get $duration)))
    (local.get $from)))
  (@set LAST_SOUND (i32.add (@get LAST_SOUND) (i32.const 2)))
  (i32.store offset=PlayingSound.serial (local.get $sound) (i32.or (@get LAST_SOUND) (i32.const 1)))
  (f64.store offset=PlayingSound.started (local.get $sound) (f64.load (i32.const CLOCK)))
  (f64.store offset=PlayingSound.start_position (local.get $sound) (local.get $from))
  (f64.store offset=PlayingSound.length (local.get $sound) (local.get $length))
  (f64.store offset=PlayingSound.ends (local.get $sound) (f64.add (f64.load (i32.const CLOCK))
    (f64.mul (local.get $length)
      (f64.max (f64.const 1) (f64.convert_i32_u (i32.load16_u offset=SoundInfo.num_loops (local.get $info)))))))
  (i32.store8 (local.get $result) (i32.const SoundResult.Ok))
  (i32.store offset=SoundResult.version (local.get $result) (i32.load offset=PlayingSound.serial (local.get $sound)))
  (i32.store offset=SoundResult.index (local.get $result) (local.get $offset)))

;; The slot of a sound that is still playing, or 0.
(func $find_sound (param $serial i32) (param $offset i32) (result i32) (local $sound i32)
  (if (i32.ge_u (local.get $offset) (i32.const SOUNDS_SIZE)) (then (return (i32.const 0))))
  (local.set $sound (i32.add (i32.const SOUNDS) (local.get $offset)))
  (select (local.get $sound) (i32.const 0)
    (i32.and (i32.eq (i32.load offset=PlayingSound.serial (local.get $sound)) (local.get $serial))
             (call $is_playing (local.get $sound)))))

(func $sound_position (@replace "<NullAudioBackend as AudioBackend>::get_sound_position")
  (param $result i32) (param i32) (param $serial i32) (param $offset i32)
  (local $sound i32) (local $played f64) (local $length f64)
  (local.set $sound (call $find_sound (local.get $serial) (local.get $offset)))
  (i64.store offset=OptionDuration.is_some (local.get $result) (i64.extend_i32_u (i32.ne (local.get $sound) (i32.const 0))))
  (if (i32.eqz (local.get $sound)) (then (return)))
  (local.set $played (f64.sub (f64.load (i32.const CLOCK)) (f64.load offset=PlayingSound.started (local.get $sound))))
  (local.set $length (f64.load offset=PlayingSound.length (local.get $sound)))
  (f64.store offset=OptionDuration.value (local.get $result) (f64.add (f64.load offset=PlayingSound.start_position (local.get $sound))
    (f64.sub (local.get $played)
      (f64.mul (local.get $length) (f64.floor (f64.div (local.get $played) (local.get $length))))))))

(func $stop_sound (param i32) (param $serial i32) (param $offset i32) (local $sound i32)
  (if (local.tee $sound (call $find_sound (local.get $serial) (local.get $offset)))
    (then (f64.store offset=PlayingSound.ends (local.get $sound) (f64.const 0)))))

(func $stop_all_sounds (param i32)
  (memory.fill (i32.const SOUNDS) (i32.const 0) (i32.const SOUNDS_SIZE)))
