; A robot that drives between named places, and sees things.
(define (domain finding)
  (:requirements :adl :derived-predicates)
  (:types thing place)
  (:predicates
    (robot_at ?place - place)
    (seen_now ?thing - thing ?place - place)
    (seen_before ?thing - thing ?place - place)
    (found ?thing - thing))

  (:derived (found ?thing - thing) (exists (?place - place) (seen_now ?thing ?place)))

  (:action go_to_place
    :parameters (?place - place)
    :effect (and (forall (?other - place) (not (robot_at ?other))) (robot_at ?place))))
