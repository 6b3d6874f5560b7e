import flash.display.Shape;
import flash.display.Sprite;
import flash.ui.Keyboard;

/** Keep a sinking flyer off the floor and the ceiling, and steer it through the gap in each wall. **/
class Fly extends Panel {
	static inline var FLYER_X = -70;
	static inline var HALF_GAP = 52;
	static inline var START = 102;

	public var flyerY = 0.0;
	public var flyerSpeed = 0.0;
	public var wallX = 0.0;
	public var gapY = 0.0;

	var flyer = new Sprite();
	var above:Shape;
	var below:Shape;

	public function new() {
		super("FLY", "W and S", 0x10332E, 0x6FE3B4);
		above = Art.polygon(field, accent, [-9, 0, 9, 0, 9, 100, -9, 100]);
		below = Art.polygon(field, accent, [-9, 0, 9, 0, 9, -100, -9, -100]);
		above.y = -Panel.EDGE;
		below.y = Panel.EDGE;
		Art.polygon(flyer, 0xFFFFFF, [18, 0, -14, -12, -7, 0, -14, 12]);
		flyer.x = FLYER_X;
		field.addChild(flyer);
	}

	override function begin() {
		flyerY = -30;
		flyerSpeed = 0;
		raiseWall();
	}

	function raiseWall() {
		wallX = START;
		gapY = Panel.between(-50, 50);
		above.scaleY = (Panel.EDGE + gapY - HALF_GAP) / 100;
		below.scaleY = (Panel.EDGE - gapY - HALF_GAP) / 100;
	}

	override function step():Bool {
		flyerSpeed = 0.95 * flyerSpeed + 0.04 + 0.3 * Juggle.axis(Keyboard.W, Keyboard.S);
		flyerY += flyerSpeed;
		wallX -= 1.4;
		if (wallX < -START) {
			raiseWall();
		}
		flyer.y = flyerY;
		flyer.rotation = 9 * flyerSpeed;
		above.x = below.x = wallX;
		var hitsWall = Math.abs(wallX - FLYER_X) < 20 && Math.abs(flyerY - gapY) > HALF_GAP - 9;
		return !hitsWall && Math.abs(flyerY) < Panel.EDGE - 10;
	}
}
