class_name Body
extends Node2D
## Anyone who can walk, be seen and be hurt.

signal made_noise(source: Node2D, metres: float)

var health := 100.0
var facing := Vector2.RIGHT
var colour := Color.WHITE
var radius := 6.0
## The share of a blow that it feels.
var softness := 1.0


func metres_to(other: Node2D) -> float:
	return position.distance_to(other.position) / Land.METRE if other else INF


func walk_towards(place: Vector2, metres: float) -> void:
	if place != position:
		facing = position.direction_to(place)
	position = Land.clear_of_huts(position.move_toward(place, metres * Land.METRE))


## Edges away from whoever is in the same place.
func make_room(others: Array[Body], delta: float) -> void:
	for other in others:
		if other != self and position.distance_to(other.position) < 16:
			position += other.position.direction_to(position).rotated(0.5) * Land.METRE * delta


func hurt(damage: float) -> void:
	health -= damage * softness


func _process(_delta: float) -> void:
	queue_redraw()


func _draw() -> void:
	draw_circle(Vector2.ZERO, radius + 1.5, Color(0, 0, 0, 0.6), true, -1, true)
	draw_circle(
		Vector2.ZERO, radius, colour if health > 0 else colour.darkened(0.7), true, -1, true
	)
	draw_line(facing * radius * 0.3, facing * radius, Color(0, 0, 0, 0.7), 2)
	if health > 0 and health < 100:
		draw_rect(Rect2(-10, radius + 4, 20, 3), Color.BLACK)
		draw_rect(Rect2(-10, radius + 4, health / 5, 3), Color.TOMATO)
