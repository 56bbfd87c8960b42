// A scrolling list that makes only the rows in sight, so that its length costs nothing.
import {clamp, fill, make, range} from './dom.js';

const ROW_HEIGHT = 22; // As --row in common.css.

export class List {
    #count = 0;
    #rows = make('div.rows');
    #revealed;

    // `pick` gets the row that is pressed, and the mouse event.
    constructor(element, makeRow, pick) {
        this.element = fill(element, this.#rows);
        this.makeRow = makeRow;
        element.classList.add('list');
        element.onscroll = () => this.draw();
        // A click would get lost if the rows were made again before the button came up.
        this.#rows.onmousedown = event => {
            const row = event.target.closest('.row');
            if (!row || event.button !== 0) return;
            event.preventDefault();
            element.focus({preventScroll: true});
            pick(Number(row.dataset.index), event);
        };
        new ResizeObserver(() => this.show(this.#count, this.#revealed)).observe(element);
    }

    get rowsInSight() { return Math.floor(this.element.clientHeight / ROW_HEIGHT); }

    scrollTo(row) { this.element.scrollTop = row * ROW_HEIGHT; }

    // Scrolls the row `revealed` into sight, if it is given.
    show(count, revealed) {
        this.#count = count;
        this.#revealed = revealed;
        this.#rows.style.height = `${count * ROW_HEIGHT}px`;
        if (revealed >= 0) {
            const {scrollTop, clientHeight} = this.element, top = revealed * ROW_HEIGHT;
            const isFar = top < scrollTop - 2 * ROW_HEIGHT || top > scrollTop + clientHeight + ROW_HEIGHT;
            this.element.scrollTop =
                isFar ? top - clientHeight / 2 : clamp(scrollTop, top + ROW_HEIGHT - clientHeight, top);
        }
        this.draw();
    }

    draw() {
        const first = clamp(Math.floor(this.element.scrollTop / ROW_HEIGHT) - 8, 0, this.#count);
        this.#rows.style.paddingTop = `${first * ROW_HEIGHT}px`;
        fill(this.#rows, range(Math.min(this.rowsInSight + 16, this.#count - first)).map(i => {
            const row = this.makeRow(first + i);
            row.classList.add('row');
            row.dataset.index = first + i;
            return row;
        }));
    }
}
