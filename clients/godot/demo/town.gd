extends Node2D
## Peoples the map, keeps the clock, and carries noises and the player's blows.
## After `--`, an argument is a server's address.

const SECONDS_AN_HOUR := 10.0
const HELP := "%02d:00    Arrows: walk    Space: strike    Click: throw a stone"

var hour := 9.0
var player := Player.new()
var bodies: Array[Body] = []

@onready var world: ErgoWorld = $ErgoWorld
@onready var land: Land = $Land


func _ready() -> void:
	for address in OS.get_cmdline_user_args():
		world.address = address
	var well := land.mark(Land.WELL)
	for number in 8:
		var aside := Vector2.from_angle(number * 2.4)
		var field := (
			Land.FIELD.position + Land.FIELD.size * Vector2(number + 0.5, 4 + aside.y * 3) / 8
		)
		var home := Land.door_of(Land.HUTS[number % 4]) + aside * 12
		var tavern := Land.door_of(Land.TAVERN) + aside * 22
		var places := [land.mark(home), land.mark(field), land.mark(tavern), well]
		_add(_villager.bindv([number] + places))
	for waypoint: int in [0, 1, 3, 4]:
		_add(_guard.bind(waypoint, land.mark(Land.door_of(Land.TAVERN))))
	for number in 5:
		_add(_wolf.bind(number, land.mark(Land.DEN + Vector2.from_angle(number) * 20)))
	_add(_boss.bind(land.mark(Land.LAIR)))
	player.swung.connect(_on_player_swung)
	_place(player)


func _physics_process(delta: float) -> void:
	if world.is_open():
		player.move(Input.get_vector("ui_left", "ui_right", "ui_up", "ui_down"), delta)
		advance(delta)


func advance(delta: float) -> void:
	hour = fmod(hour + delta / SECONDS_AN_HOUR, 24)
	world.set_world_sense("hour", hour)
	for body in bodies:
		if body is Character:
			body.act(delta)
			body.make_room(bodies, delta)
			body.sense(bodies, delta)
	$Night.color = Color.WHITE.lerp(Color("7f88bb"), smoothstep(7, 10, absf(hour - 14)))
	$Screen/Help.text = HELP % hour


func _villager(number: int, home: Node2D, field: Node2D, tavern: Node2D, well: Node2D) -> Villager:
	var villager := Villager.new()
	villager.home = home
	villager.field = field
	villager.tavern = tavern
	villager.well = well
	villager.thirst = number * 29 % 75
	villager.hunger = number * 17 % 65
	return villager


func _guard(waypoint: int, home: Node2D) -> Guard:
	var guard := Guard.new()
	guard.home = home
	guard.waypoint = waypoint
	return guard


func _wolf(number: int, home: Node2D) -> Wolf:
	var wolf := Wolf.new()
	wolf.home = home
	wolf.whim.seed = number
	return wolf


func _boss(home: Node2D) -> Boss:
	var boss := Boss.new()
	boss.home = home
	return boss


func _add(make: Callable) -> void:
	var character: Character = make.call()
	character.land = land
	character.respawned.connect(_respawn.bind(character, make))
	_place(character)


func _place(body: Body) -> void:
	body.made_noise.connect(_on_noise)
	bodies.append(body)
	add_child(body)


func _respawn(dead: Character, make: Callable) -> void:
	bodies.erase(dead)
	remove_child(dead)
	dead.queue_free()
	_add(make)


func _on_noise(source: Node2D, metres: float) -> void:
	for body in bodies:
		if body is Guard:
			body.hear(source, metres)


func _on_player_swung() -> void:
	for body in bodies:
		if body != player and player.metres_to(body) < 3 + body.radius / Land.METRE:
			body.hurt(25)
