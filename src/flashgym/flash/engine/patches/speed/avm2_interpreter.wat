;; Ruffle's interpreter of AVM2, made into a function that compiled code can use. It starts at any
;; instruction. It either runs just that one, or runs the rest of the method and notes the types
;; that each instruction meets. The numbered locals are those that it had inside `exec`.

(@outline $interpret "function::exec"
  "global.get 0 i32.const ExecFrame.SIZE i32.sub"
  "local.get 23 i32.load offset=MethodData.abc local.tee 1 local.get 23 i32.load offset=MethodData.parsed_code+Vec.len local.tee 2"
  "local.get 8 local.get 11 local.get 1 call $run_method")

;; Returns the complement of the number of instructions run, if the method has ended. After a step,
;; and at a jump back after a long run, it stops and returns the index of the next instruction.
(func $interpret (param $result i32) (param $activation i32) (param $method i32) (param $index i32) (param $mode i32) (result i32)
  (local.set 8 (local.get $result)) (local.set 11 (local.get $activation)) (local.set 1 (local.get $method))
  (local.set 6 (local.get $index)) (local.set 23 (local.get $mode))
  block block block block block block block block block block block block block block ;; the way to exec's panics
  (@outlined)
  (return (i32.xor (local.get 27) (i32.const -1)))
  end end end end end end end end end end end end end end
  unreachable)

(@rewrite "function::exec"
  "local.set 21 local.get 11 i32.load offset=Avm2Activation.context local.tee 1
   i32.load offset=UpdateContext.actions_since_timeout_check local.tee 2 local.get 2 i32.load i32.const 1"
  "local.set 21 local.get 11 i32.load offset=Avm2Activation.context local.tee 1
   i32.load offset=UpdateContext.actions_since_timeout_check local.tee 2 local.get 2 i32.load
   (i32.eq (local.get 23) (i32.const InterpreterMode.CALL))" 1)

(@rewrite "function::exec"
  "local.get 6 i32.const 1 i32.add local.set 18 local.get 11 i32.load offset=Avm2Activation.context"
  "(if (i32.lt_u (local.get 23) (i32.const InterpreterMode.STEP))
     (then
       (local.set 27 (i32.add (local.get 27) (i32.const 1)))
       (local.set 30 (i32.add (local.get 21) (i32.shl (local.get 6) (i32.const VALUE_SHIFT))))
       (local.set 31 (i32.add (i32.load offset=Avm2Activation.stack_data (local.get 11))
         (i32.shl (i32.sub (i32.load offset=Avm2Activation.stack_pointer (local.get 11)) (i32.const 2)) (i32.const VALUE_SHIFT))))
       (i32.store16 offset=Feedback.top (local.get 30) (i32.or (i32.load16_u offset=Feedback.top (local.get 30))
         (i32.or (i32.shl (i32.const 1) (i32.load8_u offset=AvmValue.SIZE (local.get 31)))
                 (i32.shl (i32.const 256) (i32.and (i32.load8_u (local.get 31)) (i32.const 7))))))
       (if (i32.gt_u (local.get 27) (i32.load (i32.const LONG_RUN))) (then (if (call $jumps_back (local.get 30) (local.get 6))
         (then (global.set 0 (i32.add (local.get 9) (i32.const ExecFrame.SIZE))) (return (local.get 6)))))))
     (else
       (if (i32.eq (local.get 23) (i32.const InterpreterMode.STEPPED))
         (then (global.set 0 (i32.add (local.get 9) (i32.const ExecFrame.SIZE))) (return (local.get 6))))
       (local.set 23 (i32.const InterpreterMode.STEPPED))))
   local.get 6 i32.const 1 i32.add local.set 18 local.get 11 i32.load offset=Avm2Activation.context" 1)

(func $jumps_back (param $op i32) (param $index i32) (result i32)
  (@switch (i32.load8_u (local.get $op))
    (@case Op.Jump Op.IfTrue Op.IfFalse (return (i32.le_u (@operand) (local.get $index)))))
  (i32.const 0))
