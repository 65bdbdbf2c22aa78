"""As a program, stands in for Docker's client, with its state in a JSON file."""

import json
import sys

KIND_LABEL = "io.x-k8s.kind.cluster"
INFO = {"ServerVersion": "28.0.0", "OperatingSystem": "Ubuntu", "MemTotal": 8 << 30}


def answer(state, words):
    containers, images = state["containers"], state["images"]
    match words:
        case ["info", *_]:
            print(json.dumps(INFO | {"CgroupVersion": "2"} | state["info"]))
        case ["ps", *_, label]:
            wanted = label.removeprefix(f"label={KIND_LABEL}").removeprefix("=")
            print(*(name for name in containers if wanted in {"", name}))
        case ["container", "inspect", *names]:
            print(json.dumps([described(name, **containers[name]) for name in names]))
        case ["images", *_]:
            print(*images)
        case ["tag", _, name]:
            images.append(name)
        case ["rmi", name]:
            state["images"] = [image for image in images if image != name]
        case ["run", name, image]:
            containers[name] = {"image": image, "running": True}
        case ["kill", name]:
            containers[name]["running"] = False
        case ["rm", *_, name]:
            del containers[name]
        case ["image", "inspect", _] | ["volume", "ls", *_]:
            pass
        case _:
            sys.exit(f"unexpected: {words}")


def described(name, image, running):
    config = {"Image": image, "Labels": {KIND_LABEL: name}}
    return {"Id": name, "Config": config, "State": {"Running": running}}


if __name__ == "__main__":
    with open(sys.argv[1], "r+") as file:  # noqa: PTH123 (pathlib doubles the start-up time)
        state = json.load(file)
        if sys.argv[2] in state["failing"]:
            sys.exit("the engine is having a bad day")
        answer(state, sys.argv[2:])
        file.seek(0)
        file.truncate()
        json.dump(state, file)
