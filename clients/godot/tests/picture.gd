extends "town.gd"


func run():
	RenderingServer.render_loop_enabled = false
	await start_town()
	await walk_to(Player.START, 14)
	town.player.throw_stone(Vector2(480, 260))
	await walk_to(Player.START, 1)
	while not town.bodies.any(_is_chasing):
		await walk_to(Vector2(540, 300), 0.1)
	await walk_to(Vector2(640, 250), 0.5)
	RenderingServer.render_loop_enabled = true
	await process_frame
	await RenderingServer.frame_post_draw
	var picture = root.get_texture().get_image()
	picture.save_png("res://picture.png")
	for body in town.bodies:
		if picture.get_pixelv(body.position - body.facing * 2).to_html() == body.colour.to_html():
			seen[str(body.get_script().get_global_name())] = true
	print("drawn: ", seen.keys().filter(func(it): return " " not in it))


func _is_chasing(body):
	return body is Guard and body.mind.get_action().name == "chase"
