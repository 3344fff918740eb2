"""Writes a sample store of invented chats with a released binary: write.py IBID

The zip holds the home, a backup of it, and `expected.json`: commands, and what that release printed for them.
"""

import json
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

NOW = "2025-06-01T09:00:00Z"
CONFIG = '[sync]\nexclude_projects = ["diary"]\n'


def chat(name, day, *texts, **labels):
    """The user and the assistant take turns."""
    return [
        {
            "chat_id": name,
            "message_id": f"{name}-{turn}",
            "role": ("user", "assistant")[turn % 2],
            "text": text,
            "time": f"2025-{day}T09:0{turn}:00Z",
            **labels,
        }
        for turn, text in enumerate(texts)
    ]


WINTER = [
    *chat("kiln", "01-05", "How long does the kiln cool overnight?", "About twelve hours.", title="Pottery"),
    *chat("home", "01-08", "I live in Leeds. Which parks are good for running?", "Try Roundhay Park."),
    *chat("work", "01-10", "I work as a nurse at a children's hospital. How do I sleep by day?", "Darken the room."),
    *chat("dog", "01-12", "I have a dog called Biscuit. How far should he walk?", "An hour a day."),
    *chat("cello", "01-15", "I play the cello in an amateur orchestra. Which rosin is best?", "A dark one."),
    *chat("sister", "01-18", "My sister Nora lives in Oslo. What is the weather like there?", "Cold, for now."),
    *chat("tea", "01-19", "I prefer green tea to coffee. How hot should the water be?", "About 80 degrees."),
    *chat("router", "01-20", "my password is Plum7kettle9 for the router", "Please change it."),
    *chat("private", "01-22", "I collect antique barometers.", "How pleasant.", source="other", mode="no-memory"),
    *chat("diary", "01-24", "A diary entry about herons", "Noted."),
    *chat("gone", "01-26", "I bake marzipan with bitter almonds every Sunday.", "Use only a few."),
]
# Format 6's release keeps a line of the pasted letter and the moves in the game, and retires the nurse for the wife.
SPRING = [
    *chat("moved", "03-02", "I moved to Bristol last month, so I live in Bristol now.", "Welcome to Bristol."),
    *chat(
        "letter",
        "03-04",
        "I have over ten years of experience in logistics. I am a highly motivated team player.\n\n"
        "Shorten this cover letter that an applicant sent.",
        "Here is a shorter one.",
    ),
    *chat(
        "game",
        "03-06",
        "I draw my sword and go north.",
        "A goblin blocks the door of the dungeon. What do you carry?",
        "I have a healing potion and a silver bow.",
        "The goblin flees. Your move.",
    ),
    *chat("wife", "03-08", "My wife now works as a teacher at a primary school.", "Good for her."),
]
UNDONE = chat("bees", "04-02", "I keep two beehives on my roof. When do bees swarm?", "In May, mostly.")
NOTES = "# Memories\n- [2024-11-02] Speaks Welsh at home\n- [2024-12-09] Drives an old green van\n"


def write(binary, scratch):
    def ibid(*args, now=NOW):
        command = [binary, "--home", "home", "--json", "--now", now, *args]
        done = subprocess.run(command, cwd=scratch, check=True, stdout=subprocess.PIPE, text=True)
        return [json.loads(line) for line in done.stdout.splitlines()]

    def store(name, text):
        (scratch / name).write_text(text)
        ibid("import", name)

    def store_chats(messages):
        store("chats.jsonl", "".join(json.dumps(message) + "\n" for message in messages))

    def memories():
        return ibid("memory", "list", "--all")[0]["memories"]

    def memory(word):
        return next(memory["id"] for memory in memories() if word in memory["text"])

    store_chats(chat("kiln", "01-05", "Is the kiln still hot?"))
    cites = [ibid("search", "kiln")[0]["hits"][0]["cite"]]
    store_chats(WINTER)
    ibid("project", "set", "private", "--mode", "isolated")
    ibid("chats", "set", "diary", "--project", "private")
    ibid("dream", now="2025-02-01T09:00:00Z")
    ibid("forget", "--chat", "gone", "--yes")
    store_chats(SPRING)
    ibid("dream", now="2025-04-01T09:00:00Z")
    store_chats(UNDONE)
    ibid("dream", now="2025-04-03T09:00:00Z")
    ibid("dream", "undo", now="2025-04-04T09:00:00Z")

    for text in ["I am vegetarian", "My bicycle is red", "I am afraid of moths", "My locker is beside the stairs"]:
        ibid("remember", text, now="2025-05-01T09:00:00Z")
    ibid("remember", "The diary is written in pencil", "--in", "private")
    store("notes.md", NOTES)
    ibid("add", "--chat", "live", "My name is Maren.")
    ibid("add", "--chat", "live", "Remember that I take the early train on Mondays.")
    ibid("memory", "edit", memory("bicycle"), "My bicycle is blue")
    ibid("memory", "pin", memory("vegetarian"))
    ibid("memory", "pin", memory("cello"))
    ibid("memory", "mute", memory("moths"))
    ibid("memory", "forget", memory("locker"), "--yes")
    ibid("memory", "instructions", "Answer briefly, in British English.")
    ibid("config", "set", "afterstate", "on")
    ibid("config", "set", "priority", "off")
    (scratch / "home/users/default/config.toml").write_text(CONFIG)
    cites.append(ibid("search", "router", "--mode", "keyword")[0]["hits"][0]["cite"])
    ibid("feedback", cites[-1], "irrelevant")

    commands = [["export"], ["chats"], ["project", "list"], ["config"], ["memory", "instructions"], ["dream", "log"]]
    commands += [["memory", "list", "--all"], ["memory", "list", "--all", "--in", "private"]]
    commands += [["dream", "log", dream] for dream in "123"]
    commands += [["memory", "history", memory["id"]] for memory in memories()]
    cites += [evidence["cite"] for memory in memories() for evidence in memory["evidence"]]
    commands += [["show", cite] for cite in dict.fromkeys(cites)]
    printed = [{"args": ["--now", NOW, *args], "lines": ibid(*args)} for args in commands]
    ibid("backup", "backup")

    target = Path(__file__).with_name(f"format-{ibid('status')[0]['format']}.zip")
    with zipfile.ZipFile(target, "x", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("expected.json", json.dumps({"printed": printed, "imported": WINTER}))
        archive.write(scratch / "backup", "backup")
        for path in sorted(path for path in (scratch / "home").rglob("*") if path.is_file()):
            archive.write(path, path.relative_to(scratch / "home"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        write(Path(sys.argv[1]).resolve(), Path(folder))
