// The mistakes that the checks found. They are listed above the events, and in full above any view of their draw.
import {go, href, place} from './address.js';
import {capture, toEvent} from './capture.js';
import {byId, capitalized, counted, fill, make, refill} from './dom.js';

// These show best in the vertices, and the others in the state.
const ABOUT_VERTICES = ['all-culled', 'z-out-of-range', 'zero-rhw', 'vertex-left-over', 'half-pixel'];

const hasEvent = finding => capture.events[finding.event] !== undefined;
const toFinding = ({id, event}) => ({...toEvent(event), view: ABOUT_VERTICES.includes(id) ? 'mesh' : 'state'});

export function goToNextFinding() {
    const findings = capture.findings.filter(hasEvent).sort((a, b) => a.event - b.event);
    if (findings.length) go(toFinding(findings.find(finding => finding.event > place.event) ?? findings[0]));
}

function listItem(finding, i) {
    return make(hasEvent(finding) ? 'a.finding' : 'div.finding',
                {href: hasEvent(finding) ? href(toFinding(finding)) : undefined, 'data-key': i, title: finding.fix},
                make('strong', finding.id), hasEvent(finding) && make('span.quiet', ` at event ${finding.event}`),
                make('div', capitalized(finding.seen)));
}

export function showFindings() {
    const findings = capture.findings;
    refill(byId('findings'), make('h2', findings.length ? counted(findings.length, 'finding') : 'No findings'),
           findings.map(listItem));
    fill(byId('notices'), findings.filter(finding => finding.event === place.event)
                              .map(({id, seen, fix}) => make('div.notice', make('strong', id), ' ', capitalized(seen),
                                                             fix && make('div', make('strong', 'Fix'), ' ', fix))));
}
