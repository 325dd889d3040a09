extends SceneTree
## Plays the scene of the Godot page, and compiles its other scripts.


func _initialize():
	var main = load("res://main.tscn").instantiate()
	root.add_child(main)
	var guard = main.get_node("Guard")
	var mind = main.get_node("Guard/ErgoAgent")
	var player = main.get_node("Player")
	mind.action_started.connect(func(action): print(action.name))
	await mind.action_started
	player.position = guard.position + Vector2(150, 0)
	await mind.action_started
	await mind.action_started
	print("caught up: ", guard.position.distance_to(player.position) < 40)
	player.position = Vector2(2000, 0)
	await mind.action_started
	await mind.action_started

	print("-- a crowd")
	var crowd = load("res://crowd.gd").new()
	crowd.name = "Crowd"
	main.add_child(crowd)
	for _tick in 3:
		await crowd.world.ticked
	print(crowd.doing.count("chase"), " of ", crowd.doing.size(), " chase")
	quit()
