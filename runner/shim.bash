# Runs $program as a step, or else its first argument. Without a container, act gives a step a
# terminal: it drops what it has not yet read of that when the step fails, and the step's daemons
# die with it. So the step gets a session of its own and a pipe, as on GitHub.
#
# act also evaluates whatever is in a step's environment, again for each step and each composite
# action. So all that a step hands to act gets a word joiner in each opening of an expression, and
# all that act hands to a step loses it. This is bash, as dash drops variables like INPUT_A-B.

shims=${0%/*}
if [[ $* = "--no-warnings -e console.log(process.execPath)" ]]; then
    echo "$shims/action-node" # act asks once which node its actions are to use.
    exit
fi
PATH=${PATH//"$shims:"/}
end=$'\4'step-ended
joiner=$'\342\201\240'
# fromJSON() would make an opening of JSON's escapes too.
defuse='s/(\$|\\u0024)((\{|\\u007[bB]){2})/\1'$joiner'\2/g'
restore='s/'$joiner'(\{|\\u007[bB])/\1/g'
changed=() files=()

edit() {
    LC_ALL=C command -p sed -E "$@"
}

restore_texts() {
    local entry file
    while IFS= read -rd '' entry; do
        [[ $entry = *"$joiner"* ]] || continue
        IFS= read -rd '' entry < <(printf '%s\0' "$entry" | edit -z "$restore")
        changed+=("$entry")
    done </proc/$$/environ
    [[ -f $GITHUB_ENV ]] || return
    while IFS= read -r file; do # The step's script, and the event.
        edit -i "$restore" "$file"
    done < <(LC_ALL=C command -p grep -lsF "$joiner" "${GITHUB_ENV%/*}"/*)
}

# act reads its files even when it has killed this script, so the step writes to others.
divert_files() {
    local name
    for name in GITHUB_ENV GITHUB_OUTPUT GITHUB_STATE GITHUB_PATH; do
        [[ -f ${!name} ]] || continue
        : >"${!name}.step"
        changed+=("$name=${!name}.step")
        [[ $name = GITHUB_PATH ]] || files+=("${!name}")
    done
}

copy_files() {
    local file
    for file in "${files[@]}"; do
        [[ -s $file.step || -s $file ]] && edit "$defuse" "$file.step" >"$file"
    done
    # The shims come last, and so go ahead of what the step has added.
    [[ -f $GITHUB_PATH ]] && printf '%s\n%s\n' "$(<"$GITHUB_PATH.step")" "$shims" >"$GITHUB_PATH"
}

# Each second, so that what a step has set outlasts its cancellation.
keep_copying_files() {
    while read -rt 1; (($? > 128)); do copy_files; done
    copy_files
}

# act reads a local action from the workspace. So between steps, the manifest of the next one gives
# way to the text that local_action.bash has got for it.
swap_manifest() {
    local own=$shims/manifest manifest
    [[ $GITHUB_WORKSPACE && -d $own ]] || return 0
    manifest=$GITHUB_WORKSPACE/$(<"$own/path")
    [[ -f $manifest && $(<"$manifest") = "$(<"$own/$1")" ]] || return 0
    command -p cat "$own/$2" 2>/dev/null >"$manifest"
}

# Failing this step would not do, as act may go on to the next.
end_job() {
    printf '::error::A local action cannot be run. %s\n%131072s' "$1" ''
    kill -KILL "$PPID"
    exit 1
}

step() {
    command -p setsid /usr/bin/env "${changed[@]}" /bin/bash -p -c 'echo $$; exec "$@"' \
        bash ${program:+"$program"} "$@" </dev/null 2>&1 3>&- 4>&-
    echo $? >&3
    echo "$end"
}

relay() {
    read -r session
    # To cancel a step, act kills only this script, and the terminal then hangs up.
    trap 'kill -KILL -- "-$session"' HUP
    edit -n -e "/^(::|##\[)(set-env|set-output|save-state)/$defuse" \
        -e "/$end\$/{s///;/./p;q;};p" >&4
    trap '' HUP
    command -p cat <&0 &>/dev/null 3>&- 4>&- & # A daemon may go on printing.
}

restore_texts
divert_files
swap_manifest shimmed written
exec 4>&1
status=$({ step "$@" | relay | keep_copying_files; } 3>&1 2>/dev/null)
if [[ ${0##*/} = forge-local-action ]]; then
    [[ $status = 0 ]] || end_job "Its manifest could not be copied."
    swap_manifest written shimmed || end_job "$(<"$shims/manifest/path") must be writable."
else
    swap_manifest written shimmed # This may have been a hashFiles() in that action's inputs.
fi
# Once this is written, act has read all before it, as a terminal holds less. It ends no line.
[[ $status = 0 ]] || printf '%131072s' ''
exit "${status:-1}"
