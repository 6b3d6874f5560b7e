"""Witnesses for `layout.player`."""

# It builds an UpdateContext, whose fields other functions show by their use.
_UPDATE = "<Player>::set_viewport_dimensions"
_NULL_AUDIO = "<NullAudioBackend as AudioBackend>::"
WITNESSES = [
    (
        "globals::clear_interval",
        ">([[a1+{=Avm1Activation.context}]+{UpdateContext.timers}]+{Timers.timers},",
    ),
    (
        "<Player>::register_device_font",
        "register_device_font([[a0+{Player.gc_arena}]+{GcArena.data}]+{GcRootData.library},[[a0+#]+{GcArena.context}],[a0+{Player.renderer}],",
    ),
    (
        "<Player>::tick",
        "do_collection::<GcRoot>(~,[[a0+#]+{GcArena.callstack}],[[a0+#]+{=GcArena.data}])",
    ),
    (
        "<Player>::set_is_playing",
        ")([a0+{Player.audio}]); [a0+{Player.run_state}]b=(a1^{RunState.Suspended})",
    ),
    ("<Player>::tick", "^if (~); [a0+{Player.frame_accumulator}]d=(a1+"),
    ("<Player>::tick", "(1000.0/[a0+{Player.frame_rate}]d)"),
    ("<Player>::handle_event", "if !(update_mouse_state()); [a0+{Player.needs_render}]b=1"),
    (
        "<Player>::update_mouse_state",
        "if !(([a0+{Player.mouse_in_stage}]b&1)); player::run_mouse_pick(",
    ),
    ("<RuffleInstance as Drop>::drop", "<Player>::flush_shared_objects([a0+#]+{Mutex.player})"),
    (
        "<RuffleHandle>::tick",
        "[sp+{=Frame.render_context+RenderContext.transform_stack}]=[sp+#]+{Player.transform_stack=n-Mutex.player}; ",
    ),
    (_UPDATE, "<Stage>::build_matrices([[[a0+#]+#]+{GcRootData.stage}],sp+{Frame.update_context})"),
    ("math::random", "generate_random_number([[a1+#]+{UpdateContext.rng}],"),
    (_UPDATE, "[sp+{=Frame.update_context+UpdateContext.rng}]=a0+{Player.rng}; "),
    (
        "<Activation>::run_actions",
        "+{UpdateContext.actions_since_timeout_check}]+0]<{=Avm1.CHECK_INTERVAL})",
    ),
    (
        _UPDATE,
        "[sp+{=Frame.update_context+UpdateContext.actions_since_timeout_check}]=a0+{Player.actions_since_timeout_check}; ",
    ),
    ("mouse::hide", "+{UpdateContext.ui=n-DynPointer.vtable}]+#])("),
    (_UPDATE, "[sp+{=Frame.update_context+UpdateContext.ui}]=[a0+{Player.ui}]; "),
    (
        "<Player>::update_mouse_state",
        "v=([[[a0+#]+{=GcArena.data}]+{GcRootData.hovered}]!=-1); if ~; player::run_mouse_pick(",
    ),
    (
        "loader_info::get_application_domain",
        "library_for_movie_mut([[a1+#]+{UpdateContext.library}],~); if [library_for_movie_mut()+{MovieLibrary.avm2_domain}]; <DomainObject>::from_domain(",
    ),
    ("<Activation>::caller_movie_or_root", "[sp+#]=[[[a0+#]+{UpdateContext.root_swf}]+0]; "),
    ("<Object>::proto", "[sp+0]=[[[[a2+#]+{UpdateContext.strings}]+{CommonStrings.proto}]+0]"),
    (
        "object::search_prototype",
        "get_local_stored::<AvmString>(~,[[[a3+#]+{=UpdateContext.strings}]+{CommonStrings.resolve}],a3)",
    ),
    ("<Object>::length", "=[[[[a2+#]+{=UpdateContext.strings}]+{CommonStrings.length}]+0]"),
    (
        "<Arc<SwfMovie> as Debug>::fmt",
        '=[[a0+0]+{SwfMovie.data=n-Vec.len}]; ~"data"..."compressed_len",[a0+0]+{SwfMovie.compressed_len},',
    ),
    (
        "loader_info::get_action_script_version",
        "+{SwfMovie.file_attributes}]b&{SwfMovie.IS_ACTION_SCRIPT_3}); v=select(2,3,",
    ),
    (
        "<&SwfSlice as Debug>::fmt",
        '[sp+12]=[a0+0]+{SwfSlice.end}; ~"movie",[a0+0]+{SwfSlice.movie},~"end",sp+12',
    ),
    ("<WebUiBackend as UiBackend>::close_file_dialog", "^[a0+{WebUiBackend.dialog_open}]b=0"),
    ("<Value>::from_avm1", "case {=Avm1Value.Null}; case #; v={ExternalValue.Null=n%2**32}; "),
    (
        "<Vec<SoundInstance>>::retain::<<AudioManager>::stop_sounds_with_display_object::*",
        "([[a0+#]+{AudioBackend.stop_sound}])(",
    ),
    ("sound_mixer::stop_all", "+{AudioBackend.stop_all_sounds}])("),
    (
        f"{_NULL_AUDIO}get_sound_duration",
        "[a0+{OptionDuration.value}]d=[([a1+4]+(a3<<{NullSound.SIZE=1<<n}))+{NullSound.duration}]d; [a0+{OptionDuration.is_some}]q=v",
    ),
    (f"{_NULL_AUDIO}get_sound_size", "v=[([a1+4]+(a3<<#))+{NullSound.size}]; "),
    (
        f"{_NULL_AUDIO}register_mp3",
        "[a0+{SoundResult.index}]=v; [a0+{SoundResult.version}]=v; [a0+0]b={SoundResult.Ok}; ",
    ),
    (
        "<Writer<&mut Vec<u8>>>::write_sound_info",
        "b=v; if [a2+{SoundInfo.in_sample}]; ...; if [a2+{SoundInfo.out_sample}]; ...if ([a2+{SoundInfo.num_loops}]h>1)",
    ),
]
