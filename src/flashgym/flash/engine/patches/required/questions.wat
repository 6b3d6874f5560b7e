;; What a game asks about its surroundings. It may stall on the answers, so they are noted.

(func $host_asked (@import "asked") (param i32 i32))

(func $note_question (param $question i32)
  (br_if 0 (i32.or (@get UNCOUNTED) (i32.and (@get QUESTIONS) (local.get $question)))) ;; an observer's, or old
  (@set QUESTIONS (i32.or (@get QUESTIONS) (local.get $question)))
  (call $host_asked (local.get $question) (i32.const 0)))

(@define (@getter %question %ruffles) (param i32 i32 i32 i32)
  (call $note_question (i32.const %question))
  (return_call %ruffles (local.get 0) (local.get 1) (local.get 2) (local.get 3)))
(@define (@method %question %ruffles) (param i32 i32 i32 i32 i32)
  (call $note_question (i32.const %question))
  (return_call %ruffles (local.get 0) (local.get 1) (local.get 2) (local.get 3) (local.get 4)))

(func $ask_url_1 (@replace "stage_object::url" $url_1) (@getter ASKED_SITE $url_1))
(func $ask_url_3 (@replace "loader_info::get_url" $url_3) (@getter ASKED_SITE $url_3))
(func $ask_loader_url (@replace "loader_info::get_loader_url" $loader_url) (@getter ASKED_SITE $loader_url))
(func $ask_domain_1 (@replace "local_connection::domain" $domain_1) (@method ASKED_SITE $domain_1))
(func $ask_domain_3 (@replace "local_connection::get_domain" $domain_3) (@getter ASKED_SITE $domain_3))
(func $ask_version_1 (@replace "system_capabilities::get_version" $version_1) (@method ASKED_VERSION $version_1))

;; This gives undefined for a level that is not there, and for the `_parent` of a main timeline.
(func $ask_for_clip (@replace "stage_object::resolve_path_property" $resolve_path_property)
  (param $result i32) (param i32) (param $clip i32) (param i32) (param $activation i32)
  (call $resolve_path_property (local.get $result) (local.get 1) (local.get $clip) (local.get 3) (local.get $activation))
  (if (i32.eq (i32.load8_u offset=AvmValue.tag (local.get $result)) (i32.const Avm1Value.Undefined))
    (then (if (i32.eq (local.get $clip) (i32.load offset=Avm1Activation.base_clip+DisplayObject.data (local.get $activation)))
      (then (call $note_question (i32.const ASKED_PARENT)))))))
