; The workshop's robot. It drives to a spot, and then acts on what is there.
(define (domain workshop)
  (:requirements :adl :derived-predicates :action-costs)
  (:types furniture door - spot  thing kind room)
  (:predicates
    (robot_at ?spot - spot)
    (robot_in ?room - room)
    (borders ?spot - spot ?room - room)
    (reachable ?room - room)
    (closed ?spot - spot)
    (has_lid ?spot - spot)
    (thing_at ?thing - thing ?place - furniture)
    (holding ?thing - thing)
    (hand_empty)
    (is_a ?thing - thing ?kind - kind)
    (all_at ?kind - kind ?place - furniture))
  (:functions (total-cost))

  (:derived (reachable ?room - room)
    (or (robot_in ?room)
        (exists (?door - door ?other - room)
          (and (borders ?door ?room) (borders ?door ?other) (not (closed ?door)) (reachable ?other)))))

  (:derived (all_at ?kind - kind ?place - furniture)
    (forall (?thing - thing) (imply (is_a ?thing ?kind) (thing_at ?thing ?place))))

  (:action navigate
    :parameters (?target - spot ?room - room)
    :precondition (and (borders ?target ?room) (reachable ?room))
    :effect (and (forall (?spot - spot) (not (robot_at ?spot))) (robot_at ?target)
                 (forall (?other - room) (not (robot_in ?other))) (robot_in ?room)
                 (increase (total-cost) 5)))

  (:action open
    :parameters (?spot - spot)
    :precondition (and (robot_at ?spot) (closed ?spot) (hand_empty))
    :effect (not (closed ?spot)))

  (:action close
    :parameters (?place - furniture)
    :precondition (and (robot_at ?place) (has_lid ?place) (not (closed ?place)) (hand_empty))
    :effect (closed ?place))

  (:action pick
    :parameters (?thing - thing ?place - furniture)
    :precondition (and (robot_at ?place) (thing_at ?thing ?place) (not (closed ?place)) (hand_empty))
    :effect (and (holding ?thing) (not (hand_empty)) (not (thing_at ?thing ?place))))

  (:action place
    :parameters (?thing - thing ?place - furniture)
    :precondition (and (robot_at ?place) (holding ?thing) (not (closed ?place)))
    :effect (and (thing_at ?thing ?place) (hand_empty) (not (holding ?thing)))))
