import flash.display.Sprite;
import flash.ui.Keyboard;

/** Keep a ball on a paddle by tilting it, while gusts push the ball about. **/
class Balance extends Panel {
	static inline var REACH = 96;

	/** Along the paddle: its ends are -1 and 1. **/
	public var position = 0.0;

	/** In half paddles a second. **/
	public var velocity = 0.0;

	/** From -1, fully left, to 1. **/
	public var tilt = 0.0;

	var gust = 0.0;
	var paddle = new Sprite();
	var ball = new Sprite();

	public function new() {
		super("BALANCE", "Left and Right", 0x2A1B3D, 0xFF8FA3);
		Art.polygon(field, 0x4A3568, [0, 24, 26, 84, -26, 84]);
		Art.slab(field, 0x4A3568, 110, 8, 8).y = 86;
		Art.slab(paddle, accent, 2 * REACH + 8, 13, 13);
		Art.disc(paddle, 0x2A1B3D, 3);
		Art.disc(ball, 0xFFE9A8, 15);
		var shine = Art.disc(ball, 0xFFFFFF, 4.5);
		shine.x = shine.y = -5;
		ball.y = -21.5;
		paddle.y = 24;
		paddle.addChild(ball);
		field.addChild(paddle);
	}

	override function begin() {
		position = Panel.between(-0.25, 0.25);
		tilt = Panel.between(0.15, 0.3) * (Math.random() < 0.5 ? -1 : 1);
		velocity = gust = 0;
	}

	override function step():Bool {
		tilt = Panel.clamp(tilt + 0.06 * Juggle.axis(Keyboard.LEFT, Keyboard.RIGHT), 1);
		gust = 0.97 * gust + Panel.between(-0.05, 0.05);
		velocity = 0.995 * velocity + 1.5 * (tilt + gust) / Juggle.FRAMES_A_SECOND;
		position += velocity / Juggle.FRAMES_A_SECOND;
		paddle.rotation = 26 * tilt;
		ball.x = REACH * position;
		return Math.abs(position) <= 1;
	}
}
