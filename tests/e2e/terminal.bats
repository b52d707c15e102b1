# The private pseudo-terminal, driven through a tmux of the test's own.
load helpers
load tmux

setup() {
	fresh_home
	open_terminal 24
}

teardown() {
	close_terminal
}

# Runs the script on stdin under limen, at the prompt.
start_script() {
	cat >script
	type_line "${1:-limen -- bash script}"
}

@test "the command has a terminal of its own, which follows the window's size" {
	start_script 'tty >outer; limen -- bash script' <<'EOF'
trap 'echo "now $(stty size)"; exit' WINCH
stat -Lc %d:%i /dev/stdin >inner
echo "first $(stty size)" >/dev/tty
while :; do sleep 0.01; done
EOF
	shows '^first 24 80'
	[[ $(<inner) != "$(stat -c %d:%i "$(<outer)")" ]]
	term resize-window -x 100 -y 30
	shows '^now 30 100'
}

@test "the terminal has a name inside, by which it can be opened again" {
	start_script 'limen -- bash -e script; echo "ended $?"' <<'EOF'
name=$(tty)
[[ $name -ef /dev/stdin ]]
for path in "$name" /dev/stdin /dev/stdout /dev/tty; do echo -n "$path " >"$path"; done
echo
EOF
	shows '^ended'
	on_screen '^/dev/pts/0 /dev/stdin /dev/stdout /dev/tty'
	same "$(findings)" ""

	type_line 'limen --device /dev/pts -- bash -e script; echo "shared $?"'
	shows '^shared 0'
}

# A shell would run its trap once for two signals in a row. Python writes a byte for each.
@test "Ctrl-C arrives exactly once" {
	need python3
	start_script 'limen -- python3 script' <<'EOF'
import os, signal
arrivals, wakeup = os.pipe2(os.O_NONBLOCK)
signal.set_wakeup_fd(wakeup)
signal.signal(signal.SIGINT, lambda *_: os.write(1, b"interrupted\n"))
print("ready")
os.read(0, 9)
print("count", len(os.read(arrivals, 9)))
EOF
	shows '^ready'
	for _ in 1 2 3; do
		term send-keys -R C-c
		shows interrupted
	done
	type_line go
	shows 'count 3$'
}

stops_and_resumes() {
	shows 'Stopped'
	type_line 'stty -a | grep -o " -\?icanon" | sed s/^/shell/'
	shows '^shell icanon'
	type_line fg
	eventually test -e resumed
	term send-keys x
	shows 'got x with -icanon'
}

raw_reader() {
	cat <<EOF
trap 'touch resumed' CONT
stty -icanon -echo
echo ready
$1
until [ -e resumed ]; do sleep 0.01; done
echo "got \$(dd bs=1 count=1 status=none) with \$(stty -a | grep -o -- '-\?icanon')"
EOF
}

@test "Ctrl-Z stops the job, and fg resumes it with its modes" {
	raw_reader '' | start_script
	shows '^ready'
	term send-keys C-z
	stops_and_resumes
}

@test "so does a stop that the command sends itself" {
	raw_reader 'kill -STOP 0' | start_script
	stops_and_resumes
}

@test "the keyboard comes back after bg and fg" {
	raw_reader '' | start_script
	shows '^ready'
	term send-keys C-z
	shows 'Stopped'
	type_line bg
	eventually test -e resumed
	type_line fg
	shows '^limen -- bash script'
	term send-keys x
	shows 'got x with -icanon'
}

@test "a shell inside has job control" {
	type_line "limen --env 'PS1=inner> ' -- bash --norc"
	shows '^inner>'
	type_line 'sh -c "echo running; exec cat"'
	shows '^running'
	term send-keys C-z
	shows 'Stopped.*cat'
	type_line 'echo "still $LIMEN_RUN"'
	shows '^still [0-9]'
}

@test "the modes are restored however the command ends" {
	start_script 'bash script' <<'EOF'
before=$(stty -g)
limen -- sh -c 'stty raw -echo; kill -KILL $$'
limen --timeout 0.1s -- sh -c 'stty raw; sleep 9'
limen -- no-such-command
[[ $(stty -g) == "$before" ]] && echo restored
EOF
	shows '^restored'
}

@test "TIOCSTI and kill 0 reach nothing outside" {
	need python3
	start_script 'bash script' <<'EOF'
trap 'echo outside was hit' TERM
limen -- python3 -c 'import fcntl, termios; fcntl.ioctl(0, termios.TIOCSTI, b"x")' 2>&1 | tail -n 1
limen -- sh -c 'kill 0; sleep 1'
echo "ended $?"
EOF
	shows '^ended 143'
	on_screen 'Operation not permitted'
	run -1 on_screen 'outside was hit'
}

@test "streams that are not terminals stay byte-exact beside those that are" {
	head -c 200000 /dev/urandom >data
	start_script 'bash script' <<'EOF'
limen -- sh -c '[ -t 0 ] && [ -t 2 ] && cat data' >redirected
limen -- sh -c '[ -t 0 ] && [ -t 2 ] && cat data' | cat >piped
cat data | limen -- sh -c '[ -t 1 ] && cat >fed'
limen -- sh -c '[ -t 1 ] && cat data >&2' 2>errors
echo finished
EOF
	shows '^finished'
	for file in redirected piped fed errors; do
		cmp data "$file"
	done
}

@test "in a pipeline the keyboard goes to whoever asks for it" {
	type_line 'limen -- sh -c "touch started; until [ -e go ]; do sleep 0.01; done" | { read -r a </dev/tty; echo "outside got $a"; touch go; }'
	eventually test -e started
	type_line one
	shows '^outside got one'

	type_line 'echo | limen -- sh -c "touch asking; read -r a </dev/tty; echo inside got \$a"'
	eventually test -e asking
	type_line two
	shows '^inside got two'
}

@test "a run in the background leaves the terminal alone" {
	type_line 'limen -- sh -c "echo back; touch ran" & wait; echo "waited $?"'
	shows '^waited 0'
	on_screen '^back'
	[[ -e ran ]]
}

@test "lines and a Ctrl-D that were typed before the start reach the command" {
	start_script 'sh script' <<'EOF'
echo waiting
until [ -e go ]; do sleep 0.01; done
limen -- wc -l
EOF
	shows '^waiting'
	term send-keys one Enter two Enter C-d x
	shows '^x'
	touch go
	shows '^x*2$'
}

@test "a command that ignores the hang-up still finds its terminal gone" {
	term new-window -n doomed "limen -- sh -c 'trap \"\" HUP; echo ready; cat; touch ended'"
	shows '^ready'
	term kill-window -t doomed
	eventually test -e ended
}

@test "the modes are restored when limen itself is killed" {
	start_script 'sh script' <<'EOF'
before=$(stty -g)
sh -c 'echo $$ >pid; exec limen -- sh -c "echo ready; sleep 60"'
until [ "$(stty -g)" = "$before" ]; do sleep 0.01; done
echo restored
EOF
	shows '^ready'
	kill -KILL "$(<pid)"
	shows 'restored'
}

@test "editors and prompts raise nothing over their own settings and history" {
	need vim less python3 node
	mkdir ~/.vim
	touch ~/.{vimrc,viminfo,lesshst,bash_history,python_history,node_repl_history}
	seq 100 >long
	start_script 'limen -- bash -e script; echo "ended $?"' <<'EOF'
vim -c wq long
less +/50 +q long
python3 -i <<<1
node
bash -i <<<true
EOF
	shows 'Welcome to Node'
	type_line .exit
	shows '^ended 0'
	same "$(findings)" ""

	run -1 limen cat ~/.python_history
	same "$(findings)" "alert denied read $HOME/.python_history"
	run -1 limen node -e 'fs.readFileSync(os.homedir() + "/.node_repl_history")'
	same "$(findings)" "alert denied read $HOME/.node_repl_history"
}
