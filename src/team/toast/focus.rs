//! Recognizing the applications that Pi runs in.

/// Words from X11 classes, macOS names and bundle ids, and Windows process names.
const TERMINALS_AND_EDITORS: &str = "\
    alacritty cmd conemu64 conhost console foot ghostty guake hyper iterm2 kgx kitty konsole \
    lxterminal mintty openconsole powershell ptyxis pwsh qterminal rxvt st tabby terminal \
    terminator terminology tilix urxvt uxterm warp wezterm windowsterminal xterm yakuake \
    code codium cursor devenv emacs gvim idea64 jetbrains macvim neovide sublime vscode vscodium \
    windsurf zed";

/// Compares whole words, so `org.gnome.Terminal` counts and `Steam` is not taken for `st`.
pub fn is_terminal_or_editor(names: &str) -> bool {
    let mut words = names.split(|character: char| !character.is_alphanumeric());
    words.any(|word| {
        let mut known = TERMINALS_AND_EDITORS.split(' ');
        known.any(|known| known.eq_ignore_ascii_case(word))
    })
}
