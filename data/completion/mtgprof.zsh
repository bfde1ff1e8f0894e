#compdef mtgprof
# Completion for zsh. Commands and options come from mtgprof's own --help.

local program=${~words[1]} separator=${words[(i)--]}
local -a choices

if [[ $words[2] == record ]] && ((separator < CURRENT)); then
    compset -n $((separator + 1))
    _normal
elif ((CURRENT == 2)) || [[ $words[2] == help ]]; then
    choices=(${(f)"$($program --help | sed -n 's/^  \([a-z]*\)   */\1:/p')"})
    _describe command choices
elif [[ $PREFIX == -* ]] && ! compset -P '*='; then
    choices=(${(f)"$($program $words[2] --help 2>/dev/null |
        sed -nE 's/^ {2,6}(-[^- ][^,]*, )?(--[a-z][a-z-]*)[^ ]* */\2:/p')"})
    _describe option choices
else
    _files
fi
