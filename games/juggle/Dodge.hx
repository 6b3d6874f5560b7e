import flash.display.Shape;
import flash.ui.Keyboard;

/** Slide a paddle out of the way of arrows, each aimed at where it was. **/
class Dodge extends Panel {
	static inline var RANGE = 88;
	static inline var HALF_HEIGHT = 22;
	static inline var START = 100;

	public var paddleY = 0.0;
	public var arrowX = 0.0;
	public var arrowY = 0.0;

	var direction = 1;
	var paddle:Shape;
	var arrow:Shape;

	public function new() {
		super("DODGE", "Up and Down", 0x12294A, 0x7CC4FF);
		Art.slab(field, 0x224270, 4, 2 * (RANGE + HALF_HEIGHT), 4);
		paddle = Art.slab(field, accent, 16, 2 * HALF_HEIGHT, 14);
		arrow = Art.polygon(field, 0xFFFFFF, [16, 0, -2, -12, -2, -5, -16, -5, -16, 5, -2, 5, -2, 12]);
	}

	override function begin() {
		paddleY = 0;
		shoot();
	}

	function shoot() {
		direction = Math.random() < 0.5 ? -1 : 1;
		arrowX = -direction * START;
		arrowY = Panel.clamp(paddleY + Panel.between(-24, 24), RANGE);
		arrow.scaleX = direction;
	}

	override function step():Bool {
		paddleY = Panel.clamp(paddleY + 4 * Juggle.axis(Keyboard.UP, Keyboard.DOWN), RANGE);
		arrowX += 1.5 * direction;
		if (arrowX * direction > START) {
			shoot();
		}
		paddle.y = paddleY;
		arrow.x = arrowX;
		arrow.y = arrowY;
		return Math.abs(arrowX) > 20 || Math.abs(arrowY - paddleY) > HALF_HEIGHT + 8;
	}
}
