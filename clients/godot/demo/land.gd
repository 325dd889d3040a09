class_name Land
extends Node2D
## The map. Plans count in metres, and the screen in pixels.

const METRE := 12.0
const SIZE := Vector2(1152, 648)
const WELL := Vector2(300, 320)
const TAVERN := Vector2(430, 190)
const FIELD := Rect2(70, 480, 230, 100)
const DEN := Vector2(900, 490)
const LAIR := Vector2(1030, 100)
const HUT_RADIUS := 32.0
const HUTS: Array[Vector2] = [
	Vector2(130, 170), Vector2(260, 130), Vector2(110, 350), Vector2(430, 450), TAVERN
]
const ROUND: Array[Vector2] = [
	Vector2(540, 330), Vector2(520, 90), Vector2(190, 245), Vector2(340, 430), Vector2(560, 540)
]


static func is_in_view(from: Vector2, to: Vector2) -> bool:
	for hut in HUTS:
		if Geometry2D.segment_intersects_circle(from, to, hut, HUT_RADIUS) >= 0:
			return false
	return true


## The nearest place where one can stand. Whoever walks into a hut slides round it.
static func clear_of_huts(place: Vector2) -> Vector2:
	for hut in HUTS:
		if place.distance_to(hut) < HUT_RADIUS + 7:
			place = hut + hut.direction_to(place).rotated(0.02) * (HUT_RADIUS + 7)
	return place.clamp(Vector2.ONE * METRE, SIZE - Vector2.ONE * METRE)


static func door_of(hut: Vector2) -> Vector2:
	return hut + hut.direction_to(WELL) * (HUT_RADIUS + 14)


## Something for a plan to name as a place.
func mark(place: Vector2) -> Node2D:
	var marker := Node2D.new()
	marker.position = clear_of_huts(place)
	add_child(marker)
	return marker


func _draw() -> void:
	var earth := Color("57543a")
	var scatter := RandomNumberGenerator.new()
	scatter.seed = 3
	for tree in 110:
		var place := Vector2(scatter.randf_range(720, SIZE.x), scatter.randf_range(250, SIZE.y))
		draw_circle(place, scatter.randf_range(12, 26), Color(0.1, 0.19, 0.13, 0.55))
	draw_circle(LAIR, 85, Color("3b3640"))
	draw_circle(DEN, 22, earth.darkened(0.4))
	draw_circle(WELL, 60, earth)
	draw_line(WELL, Vector2(700, 335), earth, 18)
	draw_rect(FIELD, Color("6b6233"))
	for furrow in range(8, int(FIELD.size.y), 12):
		draw_rect(Rect2(FIELD.position + Vector2(0, furrow), Vector2(FIELD.size.x, 2)), earth)
	for hut in HUTS:
		draw_line(WELL, hut, earth, 12)
		draw_circle(hut, HUT_RADIUS, Color("7d4536") if hut == TAVERN else Color("7a6446"))
		draw_circle(hut, HUT_RADIUS * 0.55, Color(1, 1, 1, 0.1))
	draw_circle(WELL, 11, Color("8d8d86"))
	draw_circle(WELL, 7, Color("3f7fb5"))
