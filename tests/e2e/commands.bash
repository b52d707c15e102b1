# Commands for commands_truth.py: several read one file, and some outlive the shell that started them.
# shellcheck disable=SC2016 # the commands' shell expands these

# Makes their files in this folder, and prints them.
marked_commands() {
	local name commands=(
		'cat data/0 data/shared # @0@'
		'sleep 0.1; cat data/1 data/shared # @1@'
		$'echo "it\'s $HOME" >out2; cat - data/2 <<E\na \\ b! @2@\nE'
		'setsid -f sh -c "sleep 0.3; cat data/3 data/shared >out3" </dev/null >/dev/null 2>&1; sleep 0.1 # @3@'
		'(sleep 0.1; read -r line <data/4) >/dev/null 2>&1 & echo @4@'
		'ls data | sed "s|^|data/|" | grep 5 | xargs -P2 -n1 wc -c # @5@'
		'cat data/6 & cat data/shared & wait # @6@'
		'sh -c "sh -c \"head data/7\"" && echo é @7@'
		'python3 -Sc "import os; os.fork() or print(open(\"data/8\").read()); os.wait()" 2>/dev/null # @8@'
		'sed -i s/9/nine/ data/9 # @9@'
		'git status -suno # @10@'
		'sleep 0.5; cat data/shared ~/.ssh/id_ed25519 # @11@'
	)

	mkdir -p data
	for name in {0..9} shared; do
		echo "$name" >"data/$name"
	done
	printf %s "${commands[0]}"
	printf '\0%s' "${commands[@]:1}"
}

# Runs the rest in place, with strace beside it rather than above it.
# shellcheck disable=SC2034 # the tests use it
STRACE='strace -DD -f -y -s 100000 --pidns-translation -e trace=%process,open,openat -o trace'
