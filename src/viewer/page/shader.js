// The shader view: a shader's source, which can be edited, beside its listing and the frame that it draws.
import {adjust, go, href, place} from './address.js';
import {ask} from './api.js';
import {capture, endOfFrame, isSurface, runsShaders, shaderName, shownSurface, surfaceOf} from './capture.js';
import {colored, linesOf} from './code.js';
import {button, byId, capitalized, choice, fill, make, range, refill} from './dom.js';
import {List} from './list.js';
import {paint} from './pictures.js';

const bar = make('div.toolbar'), editBar = make('div.toolbar'), messages = make('div.messages', {role: 'status'});
const gutter = make('pre.gutter', {'aria-hidden': true}), preview = make('canvas');
const editor = make('textarea', {
    spellcheck: false,
    wrap: 'off',
    'aria-label': 'The shader’s source',
    oninput: noteDraft,
    onscroll: () => gutter.scrollTop = editor.scrollTop
});
const listing = new List(make('div.listing', {tabindex: 0}), i => make('div', colored(listingLines[i])), () => {});
const keepsVariables = make('input', {type: 'checkbox', checked: '', 'data-key': 'variables'});
const drafts = new Map(); // Text that has been typed and not applied, by the shader's index.
let shownIndex, shownAnswer, listingLines = [], sought;

// Has the editor select a line of a trace's file when it is next shown. The source may hold included files as well, so
// the line is found by its text.
export function seekLine(text, number) { sought = {text: text.trim(), number}; }

function selectSoughtLine() {
    const distance = number => Math.abs(number - sought.number);
    const numbers = linesOf(editor.value).flatMap((line, i) => line.trim() === sought.text ? [i + 1] : []);
    if (numbers.length) selectLine(numbers.sort((a, b) => distance(a) - distance(b))[0]);
    sought = undefined;
}

function numberLines() {
    fill(gutter, range(linesOf(editor.value).length).map(i => i + 1).join('\n'));
    gutter.scrollTop = editor.scrollTop;
}

function noteDraft() {
    drafts.set(shownIndex, editor.value);
    numberLines();
    showEditBar();
}

function selectLine(number) {
    const lines = linesOf(editor.value),
          start = lines.slice(0, number - 1).reduce((sum, line) => sum + line.length + 1, 0);
    editor.focus();
    editor.setSelectionRange(start, start + (lines[number - 1]?.length ?? 0));
    editor.scrollTop = (number / lines.length) * editor.scrollHeight - editor.clientHeight / 2;
}

// A message that names a line, as in "file(12,5): error", leads to it.
function showMessages(text, isError) {
    messages.classList.toggle('failed', isError);
    fill(messages, linesOf(text).filter(Boolean).map(message => {
        const line = /\((\d+)[-,\d]*\):/.exec(message)?.[1];
        return line ? make('button', {onclick: () => selectLine(Number(line))}, message) : make('div', message);
    }));
}

async function change(query, body, success) {
    if (shownAnswer?.source === undefined) return;
    const index = shownIndex;
    document.querySelector('main').ariaBusy = true;
    try {
        const answer = await ask(query, {shader: index, variables: Number(keepsVariables.checked)}, {body});
        if (query === 'revert' || drafts.get(index) === body) drafts.delete(index);
        capture.shaders = (await ask('capture')).shaders;
        showMessages(`${answer.messages ?? ''}\n${success}`, false);
    } catch (error) {
        showMessages(error.message, true);
    }
    adjust({});
}

const apply = () => change('edit', editor.value, 'The frame is now drawn with this source.');
const revert = () => change('revert', '', 'The frame is drawn with the program’s shader again.');

function showEditBar() {
    const {source, language, profile, is_edited} = shownAnswer, hasDraft = drafts.has(shownIndex);
    refill(
        editBar,
        make('h2', source === undefined  ? 'No source'
                   : language === 'hlsl' ? 'HLSL'
                                         : 'Assembly'),
        is_edited && make('span.badge', 'edited'), hasDraft && make('span.quiet', 'Not applied yet'),
        make('span.spacer'),
        language === 'hlsl' && /_[45]_/.test(profile) &&
            make('label', {title: 'Compile with /Od, so that traces show variables'}, keepsVariables, 'Keep variables'),
        button('Apply', apply,
               {title: 'Compile this and redraw the frame (Ctrl+Enter)', isDisabled: source === undefined}),
        button('Revert', revert, {title: 'Go back to the program’s shader', isDisabled: !is_edited && !hasDraft}));
}

function showSource(index, answer) {
    const text = drafts.get(index) ?? linesOf(answer.source ?? '').join('\n');
    const isNew = index !== shownIndex;
    if (isNew) fill(messages);
    if (editor.value !== text) {
        const scrollTop = isNew ? 0 : editor.scrollTop;
        Object.assign(editor, {value: text, selectionStart: 0, selectionEnd: 0, scrollTop});
    }
    editor.disabled = answer.source === undefined;
    editor.placeholder = editor.disabled ? 'Fixed function is made from states, which the State view shows.' : '';
    [shownIndex, shownAnswer] = [index, answer];
    numberLines();
    showEditBar();
    listingLines = linesOf(answer.listing ?? '');
    listing.show(listingLines.length);
    if (isNew) listing.scrollTo(listingLines.findIndex(line => /^\s*[^\s/]/.test(line))); // Past the comments.
    if (sought) selectSoughtLine();
}

async function show(signal) {
    if (!capture.shaders.length) throw new Error('This capture has no shaders.');
    const {stages = []} =
        runsShaders(capture.events[place.event]) ? await ask('state', {event: place.event}, {signal}) : {};
    const index = capture.shaders[place.shader] ? place.shader : stages.at(-1)?.shader ?? 0;
    const answer = await ask('shader', {shader: index}, {signal});
    const stageLink = ({stage, shader}) =>
        make('a', {href: href({shader}), 'aria-current': shader === index, 'data-key': stage}, capitalized(stage));
    refill(bar, stages.length > 0 && make('span.group', stages.map(stageLink)),
           choice('Shader', capture.shaders.map((_, i) => [i, shaderName(i)]), index, shader => go({shader})),
           make('span.quiet', answer.profile));
    showSource(index, answer);

    const event = endOfFrame(place.event), surface = capture.events[event].outputs.find(isSurface) ?? shownSurface();
    if (surface) await paint(preview, {event, ...surfaceOf(surface), size: 960}, {signal});
}

export const shader = {
    title: 'Shader',
    element:
        make('div.pane.shader', bar,
             make('div.halves', make('div.pane', editBar, make('div.editor', gutter, editor), messages),
                  make('div.pane', make('div.toolbar', make('h2', 'The whole frame')), make('div.preview', preview),
                       make('div.toolbar', make('h2', 'Listing')), listing.element))),
    show,
    keys: [
        [['i'], 'Type in the source', () => editor.focus()],
        [['Escape'], 'Leave the source, or any field', () => byId('view').focus()],
        [['Ctrl+Enter'], 'Apply the edit', apply],
    ],
};
