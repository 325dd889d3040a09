extends "check.gd"
## Plays the demo: the player throws a stone, meets the guards, and visits the wolves and the boss.

const STEP = 1.0 / 30
const WANTED = [
	"Guard walk_to_noise",
	"Guard chase",
	"Guard strike",
	"Guard search",
	"Guard call_help",
	"Villager work",
	"Villager draw_water",
	"Villager scream",
	"Wolf circle",
	"Wolf bite",
	"Boss roar",
	"Boss taunt",
	"Boss reel",
]

var town
var history = []
var seen = {}


func run():
	await start_town()
	await visit_guards()
	kill_server()
	await walk_to(Land.WELL, 4)
	await walk_to(Land.DEN, 16)
	await walk_to(Land.LAIR + Vector2(0, 40), 12)
	for _blow in 12:
		town.player.swing()
		await walk_to(Land.LAIR + Vector2(0, 40), 1)
	print("never seen: ", WANTED.filter(func(it): return it not in seen))
	# It depends on the engine's arithmetic, so it is compared only between runs.
	print("DIGEST ", hash(history))


func start_town():
	town = load("res://town.tscn").instantiate()
	town.child_entered_tree.connect(_watch)
	root.add_child(town)
	town.set_physics_process(false)
	world = town.world
	world.auto_step = false
	await world.opened


func visit_guards():
	town.player.throw_stone(Vector2(600, 250))
	await walk_to(Player.START, 3)
	await walk_to(Vector2(520, 310), 4)


func walk_to(place, seconds):
	for _step in seconds * 30:
		var way = place - town.player.position
		town.player.move(way.normalized() if way.length() > 4 else Vector2.ZERO, STEP)
		town.advance(STEP)
		await tick()


func _watch(node):
	if node is Character:
		var kind = node.get_script().get_global_name()
		node.mind.action_started.connect(func(action): _note(node, kind, action.name))
		node.mind.message.connect(func(message, _with): _note(node, kind, message))


func _note(character, kind, what):
	seen["%s %s" % [kind, what]] = true
	history.append("%d %d %s" % [world.get_tick(), character.mind.id, what])
