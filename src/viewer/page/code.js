// Colours one line of HLSL or of assembly.
import {make} from './dom.js';

const KEYWORDS = 'if|else|for|while|do|return|break|continue|discard|switch|case|struct|cbuffer|static|const|uniform|' +
                 'in|out|inout|void|register|groupshared|row_major|column_major';
const TYPES = '(?:float|half|double|int|uint|bool)(?:[1-4](?:x[1-4])?)?|matrix|' +
              '[sS]ampler\\w*|(?:RW)?(?:Texture|\\w{0,12}Buffer)\\w*';
const TOKEN = new RegExp(`(?<comment>//.*|/\\*.*?(?:\\*/|$))|` +
                             `\\b(?<keyword>${KEYWORDS}|${TYPES})\\b|(?<literal>\\b\\d[\\w.]*)`,
                         'g');
const LONGEST_LINE = 1000;

export function colored(line) {
    line = line.slice(0, LONGEST_LINE);
    const parts = [];
    let end = 0;
    for (const match of line.matchAll(TOKEN)) {
        const kind = Object.keys(match.groups).find(name => match.groups[name]);
        parts.push(line.slice(end, match.index), make(`span.${kind}`, match[0]));
        end = match.index + match[0].length;
    }
    return make('span.code', parts, line.slice(end));
}

export const linesOf = text => text.split(/\r?\n/);
