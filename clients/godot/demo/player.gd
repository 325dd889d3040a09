class_name Player
extends Body
## An outlaw, to everyone else.

signal swung

const START := Vector2(680, 335)
const SPEED := 6.0

var _stone := Node2D.new()
var _swing_left := 0.0
var _ripple_left := 0.0


func _ready() -> void:
	position = START
	colour = Color("6fe36f")
	_stone.top_level = true
	add_child(_stone)


func move(direction: Vector2, delta: float) -> void:
	_swing_left -= delta
	_ripple_left -= delta
	walk_towards(position + direction * Land.METRE, SPEED * delta)
	if health <= 0:
		health = 100
		position = START


func swing() -> void:
	if _swing_left < -0.2:
		_swing_left = 0.15
		swung.emit()
		made_noise.emit(self, 10)


func throw_stone(place: Vector2) -> void:
	_stone.position = place
	_ripple_left = 0.6
	made_noise.emit(_stone, 18)


func _unhandled_input(event: InputEvent) -> void:
	if event.is_action_pressed("ui_accept"):
		swing()
	elif event is InputEventMouseButton and event.is_pressed():
		throw_stone(get_global_mouse_position())


func _draw() -> void:
	if _swing_left > 0:
		draw_circle(Vector2.ZERO, 3 * Land.METRE, Color(colour, 0.3))
	if _ripple_left > 0:
		var spread := (1 - _ripple_left / 0.6) * 18 * Land.METRE
		draw_circle(_stone.position - position, spread, Color(1, 1, 1, _ripple_left), false, 2)
	super()
