extends "check.gd"


func run():
	add_world(["guard"])
	world.auto_step = true
	await world.opened
	print("a second: ", await ticks_in_a_second())
	paused = true
	print("paused: ", await ticks_in_a_second())
	paused = false
	for scale in [0.5, 4.0]:
		Engine.time_scale = scale
		print("at ", scale, " times the speed: ", await ticks_in_a_second())

	print("-- a handler that always steps cannot hold up a frame")
	world.auto_step = false
	world.ticked.connect(world.step)
	world.step()
	print(await ticks_in_a_second())

	print("-- a handler may take the world out of the tree")
	world.ticked.connect(func(): root.remove_child(world))
	await world.tree_exited
	print(world.is_open())
	world.queue_free()


func ticks_in_a_second():
	await process_frame
	await process_frame
	var before = world.get_tick()
	for _frame in 60:
		await process_frame
	return world.get_tick() - before
