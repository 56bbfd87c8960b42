// Builds elements. A string always becomes a text node, so nothing in a capture can become markup.

export const byId = id => document.getElementById(id);

const isShown = child => child !== undefined && child !== null && child !== false && child !== '';

// Replaces an element's children. Lists are flattened, and absent children are left out.
export function fill(element, ...children) {
    element.replaceChildren(...children.flat(Infinity).filter(isShown));
    return element;
}

// `name` is a tag with classes, as in 'td.number'. Of the attributes, which may be left out, functions become handlers.
export function make(name, ...children) {
    const [tag, ...classes] = name.split('.');
    const element = document.createElement(tag);
    element.classList.add(...classes);
    const attributes = children[0]?.constructor === Object ? children.shift() : {};
    for (const [key, value] of Object.entries(attributes)) {
        if (typeof value === 'function') element[key] = value;
        else if (value !== undefined) element.setAttribute(key, value);
    }
    return fill(element, children);
}

// Like `fill`, but the focus moves to the new element that has the same `data-key`, or else to the view.
export function refill(element, ...children) {
    const focused = element.contains(document.activeElement) ? document.activeElement : null;
    fill(element, children);
    if (!focused || focused === document.activeElement) return;
    const key = focused.dataset.key;
    const twin = key && element.querySelector(`[data-key="${CSS.escape(key)}"]:not(:disabled)`);
    (twin || byId('view')).focus({preventScroll: true});
}

export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
export const range = count => Array.from({length: count}, (_, i) => i);
export const counted = (count, one, many = one + 's') => `${count.toLocaleString('en')} ${count === 1 ? one : many}`;
export const capitalized = text => text.charAt(0).toUpperCase() + text.slice(1);

export function button(text, onclick, {title, isPressed, isDisabled} = {}) {
    return make('button',
                {onclick, title, 'aria-pressed': isPressed, disabled: isDisabled ? '' : undefined, 'data-key': text},
                text);
}

// A labelled list of [value, text] pairs.
export function choice(label, options, chosen, choose) {
    const select = make('select', {'data-key': label, onchange: () => choose(options[select.selectedIndex][0])},
                        options.map(([, text]) => make('option', text)));
    select.selectedIndex = options.findIndex(([value]) => value === chosen);
    return make('label', label, select);
}

// A labelled field for a whole number from 0 to just under `end`.
export function wholeField(label, value, end, choose) {
    const onchange = () => choose(clamp(Math.floor(Number(input.value)) || 0, 0, end - 1));
    const input = make('input', {type: 'number', min: 0, max: end - 1, value, onchange, 'data-key': label});
    return make('label', label, input);
}

export function table(headings, rows) {
    return make('table', headings && make('thead', make('tr', headings.map(text => make('th', text)))),
                make('tbody', rows));
}

// A section whose contents are made only when it is opened.
export function fold(summary, makeContents, isOpen = false) {
    const contents = make('div');
    const open = () => contents.firstChild || fill(contents, makeContents());
    if (isOpen) open();
    return make('details', {open: isOpen ? '' : undefined, ontoggle: open}, make('summary', summary), contents);
}

export const hint = (...text) => make('p.hint', text);
