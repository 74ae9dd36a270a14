; What the simulated robot can do, and when. world.yaml ties it to the capabilities.
(define (domain flat)
  (:requirements :adl)
  (:types thing room)
  (:predicates
    (robot_at ?room - room)
    (thing_at ?thing - thing ?room - room)
    (holding ?thing - thing)
    (hand_empty))

  (:action navigate
    :parameters (?room - room)
    :effect (and (forall (?other - room) (not (robot_at ?other))) (robot_at ?room)))

  (:action pick
    :parameters (?thing - thing ?room - room)
    :precondition (and (robot_at ?room) (thing_at ?thing ?room) (hand_empty))
    :effect (and (holding ?thing) (not (hand_empty)) (not (thing_at ?thing ?room))))

  (:action place
    :parameters (?thing - thing ?room - room)
    :precondition (and (robot_at ?room) (holding ?thing))
    :effect (and (thing_at ?thing ?room) (hand_empty) (not (holding ?thing)))))
