import java.io.InputStream;
import java.nio.charset.StandardCharsets;

/** Usage: Work turns|calls MILLISECONDS_OF_CPU, or Work copies|deoptimize|virtual|spawn COUNT. */
public class Work {
	static final java.lang.management.ThreadMXBean THREADS =
		java.lang.management.ManagementFactory.getThreadMXBean();
	static volatile long sink;

	static long mix(long value, int rounds) {
		for (int i = 0; i < rounds; i++) value = value * 31 + (value >>> 7); // line: mix
		return value;
	}

	static void sixty(int size) { sink = mix(sink, 6 * size); } // line: sixty
	static void thirty(int size) { sink = mix(sink, 3 * size); }
	static void ten(int size) { sink = mix(sink, size); }

	/* Rounds of one length could fall into step with the samples. */
	static void turns() {
		int size = 5000 + (int)(10000 * Math.random());
		sixty(size); // line: turns
		thirty(size);
		ten(size);
	}

	/* Nearly all their time goes in making and leaving frames. */
	static int a(int n) { return b(n) + 1; }
	static int b(int n) { return c(n) + 1; }
	static int c(int n) { return d(n) + 1; }
	static int d(int n) { return n + 1; }

	static void calls() {
		for (int i = 0; i < 20000; i++) sink += a(i);
	}

	public static class Copy000 implements Runnable {
		public static volatile long sink;

		static void spin() {
			long value = sink;
			for (int i = 0; i < 5000; i++) value = value * 31 + (value >>> 7);
			sink = value;
		}

		public void run() {
			for (int i = 0; i < 5000; i++) spin();
		}
	}

	static int copies;

	/* On a busy machine, a class or the JVM could otherwise go before the recorder has looked. */
	static void awaitRecorder() throws Exception {
		long recorder = ProcessHandle.current().parent().map(ProcessHandle::pid).orElse(0L);
		String tasks = System.getProperty("recorder.tasks", "/proc/" + recorder + "/task");
		for (int idle = 0; idle < 8;) {
			Thread.sleep(20);
			boolean isIdle = true;
			for (java.io.File task : new java.io.File(tasks).listFiles()) {
				try {
					isIdle &= java.nio.file.Files.readString(task.toPath().resolve("stat")).contains(") S ");
				} catch (java.io.IOException ended) {
					isIdle = false;
				}
			}
			if (isIdle) idle++;
		}
	}

	/* Runs a renamed copy of a class in a thread of that name, and then has it unloaded. */
	static void runCopy() throws Exception {
		String name = String.format("Copy%03d", ++copies);
		try (InputStream file = Work.class.getResourceAsStream("Work$Copy000.class")) {
			byte[] bytes = new String(file.readAllBytes(), StandardCharsets.ISO_8859_1)
				.replace("Copy000", name).getBytes(StandardCharsets.ISO_8859_1);
			Class<?> copy = new ClassLoader() {
				Class<?> define() { return defineClass(null, bytes, 0, bytes.length); }
			}.define();
			for (int run = 0; run < 2; run++) {
				if (run > 0) awaitRecorder();
				Thread thread = new Thread((Runnable)copy.getConstructor().newInstance(), name);
				thread.start();
				thread.join();
			}
		}
	}

	static class Base { int size() { return 1; } }
	static class Derived extends Base { int size() { return 2; } }
	static Base base = new Base();

	/* Loading Derived deoptimizes outer(), which has inlined Base.size(), while it is on the stack. */
	static void load(int rounds) throws Exception {
		if (rounds > 0) Class.forName("Work$Derived");
		for (int i = 0; i < rounds; i++) turns();
	}

	static void inner(int rounds) throws Exception { load(rounds); }
	static int outer(int rounds) throws Exception { inner(rounds); return base.size(); }

	static void resume(int depth) {
		if (depth > 0) {
			resume(depth - 1);
		} else {
			Thread.yield();
			turns();
		}
	}

	/* By reflection, so that Java 17 compiles it. */
	static void runVirtual(int count) throws Exception {
		Runnable work = () -> { for (int i = 0; i < count; i++) resume(20); };
		((Thread)Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, work)).join();
	}

	public static void main(String[] arguments) throws Exception {
		System.out.println("ready");
		int amount = arguments.length > 1 ? Integer.parseInt(arguments[1]) : 0;
		switch (arguments[0]) {
		case "spawn" -> {
			for (int i = 0; i < amount; i++) new ProcessBuilder("true").start().waitFor();
		}
		case "deoptimize" -> {
			for (int i = 0; i <= 20000; i++) outer(i < 20000 ? 0 : amount);
		}
		case "virtual" -> runVirtual(amount);
		case "copies" -> {
			while (copies < amount) {
				runCopy();
				System.gc();
			}
		}
		default -> {
			long end = THREADS.getCurrentThreadCpuTime() + amount * 1000000L;
			while (THREADS.getCurrentThreadCpuTime() < end) {
				if (arguments[0].equals("calls")) calls();
				else turns(); // line: main
			}
		}
		}
		awaitRecorder();
	}
}
