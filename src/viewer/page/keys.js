// The keyboard. A binding is [keys, description, action], and the action gets the index of the key that was pressed.
import {byId, button, fill, make, table} from './dom.js';

const NAMES = {
    ArrowUp: '↑',
    ArrowDown: '↓',
    ArrowLeft: '←',
    ArrowRight: '→',
    Escape: 'Esc',
    '=': null
};

// `groups` are [title, bindings].
export function listKeys(groups) {
    const dialog = byId('keys');
    const row = ([keys, description]) =>
        make('tr', make('td', keys.filter(key => NAMES[key] !== null).map(key => make('kbd', NAMES[key] ?? key))),
             make('td', description));
    fill(dialog, make('div.toolbar', make('h2', 'Keys'), make('span.spacer'), button('Close', () => dialog.close())),
         make('div.columns',
              groups.map(([title, bindings]) => make('section', make('h3', title), table(null, bindings.map(row))))));
    dialog.showModal();
}

// Fields, lists of options and sliders have their own uses for keys.
const takesKeys = element => element.matches('textarea, select, input:not([type=checkbox])');

export function followKeys(currentBindings) {
    addEventListener('keydown', event => {
        if (event.defaultPrevented || byId('keys').open) return;
        const isTyped = event.getModifierState('AltGraph') || !(event.ctrlKey || event.metaKey || event.altKey);
        if (isTyped && takesKeys(event.target)) {
            if (event.key === 'Escape') byId('view').focus();
            return;
        }

        const key = isTyped ? event.key : event.altKey ? null : `Ctrl+${event.key}`;
        const binding = currentBindings().find(([keys]) => keys.includes(key));
        if (!binding) return;
        event.preventDefault();
        binding[2](binding[0].indexOf(key), event);
    });
}
