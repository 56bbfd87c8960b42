// Shows a canvas with zoom and pan, and tells which of its pixels is pointed at or clicked.
import {clamp, make} from './dom.js';

const LEAST_SCALE = 1 / 64, GREATEST_SCALE = 128, MARGIN = 16;

export class Zoomer {
    canvas = make('canvas');
    #marker = make('div.pixel-marker');
    element = make('div.zoomer', this.canvas, this.#marker);
    width = 1;
    height = 1;
    scale = 1;
    #left = 0;
    #top = 0;
    #isFitted = true;
    #marked;

    // `hover` gets undefined when the pointer is off the picture.
    constructor({pick, hover, zoomed}) {
        const element = this.element;
        let press;
        this.zoomed = zoomed;
        element.onpointerdown = event => {
            if (event.button > 1) return;
            press = {x: event.clientX, y: event.clientY, left: this.#left, top: this.#top};
            element.setPointerCapture(event.pointerId);
        };
        element.onpointermove = event => {
            if (!press) return hover(this.#pixelAt(event));
            const dx = event.clientX - press.x, dy = event.clientY - press.y;
            press.isDrag ||= Math.hypot(dx, dy) > 4;
            if (press.isDrag) this.#moveTo(press.left + dx, press.top + dy);
        };
        element.onpointerup = event => {
            const pixel = this.#pixelAt(event);
            if (press && !press.isDrag && event.button === 0 && pixel) pick(pixel);
        };
        element.onlostpointercapture = () => press = undefined;
        element.onpointerleave = () => hover(undefined);
        element.onwheel = event => {
            event.preventDefault();
            this.zoom(2 ** (clamp(-event.deltaY, -120, 120) / 240), this.#pointOf(event));
        };
        new ResizeObserver(() => this.#isFitted && this.fit()).observe(element);
    }

    #pointOf({clientX, clientY}) {
        const {left, top} = this.element.getBoundingClientRect();
        return {x: clientX - left, y: clientY - top};
    }

    #pixelAt(event) {
        const point = this.#pointOf(event);
        const x = Math.floor((point.x - this.#left) / this.scale), y = Math.floor((point.y - this.#top) / this.scale);
        return x >= 0 && y >= 0 && x < this.width && y < this.height ? {x, y} : undefined;
    }

    #centreOf({x, y}) { return {x: this.#left + (x + 0.5) * this.scale, y: this.#top + (y + 0.5) * this.scale}; }

    #moveTo(left, top) {
        this.#isFitted = false;
        this.#left = left;
        this.#top = top;
        Object.assign(this.canvas.style, {
            left: `${Math.round(left)}px`,
            top: `${Math.round(top)}px`,
            imageRendering: this.scale < 1 ? 'auto' : 'pixelated',
            width: `${this.width * this.scale}px`,
            height: `${this.height * this.scale}px`
        });
        this.#placeMarker();
        this.zoomed(this.scale);
    }

    #placeMarker() {
        this.#marker.hidden = !this.#marked;
        if (!this.#marked) return;
        const {x, y} = this.#centreOf(this.#marked), side = Math.max(this.scale + 4, 11);
        Object.assign(this.#marker.style, {left: `${x}px`, top: `${y}px`, width: `${side}px`, height: `${side}px`});
    }

    resize(width, height) {
        if (width === this.width && height === this.height) return;
        Object.assign(this, {width, height});
        this.fit();
    }

    fit() {
        const {clientWidth, clientHeight} = this.element;
        const scale = Math.min((clientWidth - 2 * MARGIN) / this.width, (clientHeight - 2 * MARGIN) / this.height);
        this.scale = clamp(scale > 1 ? Math.floor(scale) : scale, LEAST_SCALE, GREATEST_SCALE);
        this.#moveTo((clientWidth - this.width * this.scale) / 2, (clientHeight - this.height * this.scale) / 2);
        this.#isFitted = true;
    }

    // The point `fixed` stays where it is. By default that is the marked pixel, or else the middle.
    zoom(factor, fixed) {
        fixed ??= this.#marked ? this.#centreOf(this.#marked)
                               : {x: this.element.clientWidth / 2, y: this.element.clientHeight / 2};
        factor = clamp(this.scale * factor, LEAST_SCALE, GREATEST_SCALE) / this.scale;
        this.scale *= factor;
        this.#moveTo(fixed.x + (this.#left - fixed.x) * factor, fixed.y + (this.#top - fixed.y) * factor);
    }

    // Marks a pixel or none, and pans to a new one that is out of sight.
    mark(pixel) {
        const isNew = pixel && (pixel.x !== this.#marked?.x || pixel.y !== this.#marked?.y);
        this.#marked = pixel;
        this.#placeMarker();
        if (!isNew || this.#isFitted) return;
        const {x, y} = this.#centreOf(pixel), edge = this.scale / 2;
        this.#moveTo(this.#left + clamp(x, edge, this.element.clientWidth - edge) - x,
                     this.#top + clamp(y, edge, this.element.clientHeight - edge) - y);
    }
}
