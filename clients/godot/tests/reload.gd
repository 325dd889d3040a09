extends "check.gd"

const PLAN = 'use = ["part.toml"]\nname = "%s"'
const PART = 'drive = [{ name = "idle", arbiter = "%s", do = "%s" }]'


func run():
	DirAccess.make_dir_absolute("res://edited")
	DirAccess.remove_absolute("res://edited/dog.toml")
	write("cat.toml", PLAN % "cat")
	write("part.toml", PART % ["none", "sit"])
	add_world(["res://edited"])
	var cat = add_agent("Cat", "cat")
	await world.opened
	await next_action(cat)

	print("-- a file that a plan uses changes")
	write("part.toml", PART % ["none", "nap"])
	await next_action(cat)

	print("-- an agent waits for a new plan, and a mistake leaves the last good version")
	var dog = add_agent("Dog", "dog")
	await tick()
	write("part.toml", PART % ["nnoe", "run"])
	write("dog.toml", 'name = "dog"\n' + PART % ["none", "dig"])
	await next_action(dog)
	print(cat.get_action().name)
	cat.plan = "dog"
	await next_action(cat)


func next_action(agent):
	var before = agent.get_action()
	while agent.get_action() == before:
		await tick()


func show(agent, what):
	print(agent.name, " ", what)


func write(file, text):
	FileAccess.open("res://edited".path_join(file), FileAccess.WRITE).store_string(text)
